"""What the commands print."""

from belieflab.cli.console import say_table


def test_a_table_is_aligned_never_wrapped_and_keeps_text_as_text(capsys):
    long = "word " * 60 + "end"
    say_table(["ID", "State"], [["[bold]x", long], ["被験者", ":smile:"]])
    assert capsys.readouterr().out.splitlines() == [
        "  ID       State",
        f"  [bold]x  {long}",
        "  被験者   :smile:",
    ]
