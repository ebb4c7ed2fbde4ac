"""`ppsuite doctor`."""

from dataclasses import asdict

from typer import Exit

from ppsuite.cli.printing import Json, print_rows


def doctor(as_json: Json = False) -> None:
    """Check the installation, and say how to mend it."""
    from ppsuite.api.doctor import examine

    findings = list(examine())
    print_rows([asdict(finding) for finding in findings], as_json)
    if not all(finding.ok for finding in findings):
        raise Exit(1)
