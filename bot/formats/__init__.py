"""Everything that paretobot reads or writes, declared once as msgspec structs."""
