"""Proposals as CSV and TSV."""

from pathlib import Path

import pytest
from support.builders import truth_of, unit

from bot.errors import InputError
from bot.formats.proposals import Proposal
from bot.storage.proposals.files import ProposalReader


def read(text):
    Path("p.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(ProposalReader([Path("p.txt")], truth_of(["merge", "close"])))


@pytest.mark.parametrize(
    "text",
    [
        "pr,action\n1,merge\n2,close",
        "\ufeff PR ; Action \r\n1;merge\r\n\r\n;\r\n2;close\r\n",
        "\tpr\taction\n0\t1.0\tmerge\n1\t2.0\tclose\n",
        "sep=;\npr;action\n1,0;merge\n#2;close\n",
        '\n,,\n"pr","action"\r1, "merge"\r2,close,\r',
        "pr;action;a, b, c, d\n1;merge\n2;close\n",
        "pr,action,error,labels,confidence,reason\n1,merge,False,[],NaN,\n2,close,FALSE,nan,,<NA>\n",
    ],
)
def test_a_table_as_people_save_it_is_read(text):
    assert read(text) == [Proposal(unit(1), "merge"), Proposal(unit(2), "close")]


@pytest.mark.parametrize(
    "cell",
    [
        "['[Type] a b', 'c/d']",
        "['[Type] a b' 'c/d']",
        '["[Type] a b", "c\\/d"]',
        "[Type] a b, c/d",
        "[Type] a b;c/d;",
    ],
)
def test_labels_are_a_list_or_plain_names(cell):
    assert read(f"pr\taction\tlabels\n1\tmerge\t{cell}")[0].labels == ("[Type] a b", "c/d")


@pytest.mark.parametrize("cell", ["0.9", "0,9", "90%"])
def test_confidence_is_read_as_spreadsheets_write_it(cell):
    assert read(f"pr;action;confidence\n1;merge;{cell}")[0].confidence == 0.9


def test_a_cell_may_be_long_and_hold_line_breaks():
    reason = "a, b\n" * 40_000 + "c"
    assert read(f'pr,action,reason\n1,merge,"{reason}"')[0].reason == reason


def test_an_error_is_a_failed_call():
    assert read("pr,action,error\n1,,timed out") == [Proposal(unit(1), "failed", "timed out")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("number,action\n1,merge", "p.txt:1: a table needs the columns `pr` and `action`"),
        ("# Exported today\npr,action\n1,merge", "Name the columns in the first row"),
        ("pr,action,confidence\n1,merge,inf", "`confidence`: not from 0 to 1"),
        ("pr,action,Action\n1,merge,close", "several `action` columns"),
        ('sep=,\npr,action,reason\n1,merge,"a\nb"\n2,approve', "p.txt:5: `action`: 'approve'"),
        ("pr,action\n1.5,merge", "p.txt:2: `pr`: cannot read '1.5'"),
        ("pr;action\n1.000;merge", "`pr`: cannot read '1.000'"),
        ("pr,action\n,merge", "`pr`: empty"),
        ("pr,action,confidence\n1,merge,0,9", "4 cells, but the header has 3"),
        ("pr,action,confidence\n1,merge,high", "`confidence`: 'high' is not a number"),
        ("pr;action;labels\n1;merge;[a, b]", "`labels`: cannot read"),
        ('pr,action,reason\n1,merge,"a\n2,close,b', "p.txt:2: the row cannot be read"),
        (b"pr,action,reason\n1,merge,caf\xe9", "p.txt:2: not UTF-8"),
        ("pr\taction\n1\tmerge".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_table_names_the_place_and_the_cause(text, said):
    with pytest.raises(InputError) as raised:
        read(text)
    assert said in str(raised.value)


def test_the_first_twenty_bad_rows_come_at_once():
    with pytest.raises(InputError) as raised:
        read("pr,action\n" + "1,approve\n" * 50)
    assert str(raised.value).count("p.txt:") == 20


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        *[(cell, ()) for cell in ("set()", "frozenset()", "{}", "()", "character(0)", "array([], dtype=object)")],
        ("frozenset({'a'})", ("a",)),
        ("array(['a', 'b'], dtype='<U1')", ("a", "b")),
        ("[np.str_('a'), np.str_('b')]", ("a", "b")),
        ('c("a", "b")', ("a", "b")),
        ("[{'name': 'a', 'default': True}]", ("a",)),
        ("fix(api), (old)", ("fix(api)", "(old)")),
    ],
)
def test_labels_are_read_as_libraries_print_them(cell, labels):
    assert read(f"pr\taction\tlabels\n1\tmerge\t{cell}")[0].labels == labels


@pytest.mark.parametrize("cell", ["{a,b}", "(a, b)", "<Kind.A: 'a'>", "Label(name='a')", "deque(['a'])", "['a', 'b"])
def test_the_pieces_of_a_printed_value_are_no_labels(cell):
    with pytest.raises(InputError, match="`labels`: cannot read"):
        read(f"pr\taction\tlabels\n1\tmerge\t{cell}")


@pytest.mark.parametrize(
    "text",
    [
        "pr,action,cost,tokens,model\n1,merge,$0.25,12,small\n2,close,-1,many,\n",
        '{"pr": 1, "action": "merge", "cost": 0.25, "tokens": 12, "model": "small"}\n'
        '{"pr": 2, "action": "close", "cost": -1, "tokens": "many"}\n',
    ],
)
def test_a_files_cost_tokens_and_model_are_kept_if_they_are_readable(text):
    usage = [(one.call.cost, one.call.tokens, one.call.model) for one in read(text)]
    assert usage == [(0.25, 12, "small"), (None, None, "")]
