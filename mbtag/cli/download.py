"""`mbtag download`."""

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json


@click.command("download")
@click.argument("treebank")
@click.option(
    "-o", "--output", metavar="DIR", help="The folder for the files. By default this one."
)
@click.option(
    "--release", metavar="NAME", help="The release of Universal Dependencies. By default 2.16."
)
@click.option(
    "--base-url",
    metavar="URL",
    envvar="MBTAG_UD_URL",
    help="A mirror of github.com/UniversalDependencies. Or set MBTAG_UD_URL.",
)
@click.option("--force", is_flag=True, help="Replace files that differ from the download.")
@options.json_option
def command(
    treebank: str,
    output: str | None,
    release: str | None,
    base_url: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Fetch a Universal Dependencies treebank.

    TREEBANK is a code such as en_ewt, or a repository such as UD_English-EWT. They are listed at
    https://universaldependencies.org. The names of the corpus files are printed.

    \b
    mbtag download en_ewt
    mbtag train en_ewt-ud-train.conllu -o en.mbt
    """
    from mbtag.api.download import BASE_URL, RELEASE, download

    found = download(
        treebank,
        output or ".",
        release=release or RELEASE,
        base_url=base_url or BASE_URL,
        force=force,
    )
    corpora, notes = list(map(str, found.corpora)), list(map(str, found.notes))
    terms = f" (terms and credits: {', '.join(notes)})" if notes else ""
    notify(f"{found.repository} {found.release}, licence: {found.licence}{terms}")
    if found.advice:
        notify(found.advice)
    if as_json:
        print_json({**found._asdict(), "corpora": corpora, "notes": notes})
    else:
        click.echo("\n".join(corpora))
