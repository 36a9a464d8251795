"""The check that the pages' tests rely on finds each kind of fault."""

import pytest
from support.browser import assert_readable, browser

FAULTS = {
    "px wide": '<p style="width: 600px">wide</p>',
    "is clipped": '<p style="width: 20px; overflow: auto">unbreakable</p>',
    "is printed over": '<p>under<span style="margin-left: -20px">over</span></p>',
    "px high": '<svg viewBox="0 0 200 40" width="100"><text y="20" font-size="16">scaled</text></svg>',
}


@pytest.mark.slow
def test_each_kind_of_fault_is_found():
    with browser("<!doctype html><p>A plain page passes.</p>") as page:
        assert_readable(page)
        for fault, html in FAULTS.items():
            page.set_content(f"<!doctype html>{html}")
            with pytest.raises(AssertionError, match=fault):
                assert_readable(page)
