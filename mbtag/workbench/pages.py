"""The web pages that `--report` writes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.symbols import MISSING, Column
from mbtag.metrics.clusters import contingency
from mbtag.metrics.crossvalidation import MEASURES, summary_rows
from mbtag.metrics.tags import Aligned
from mbtag.tasks.scoring import Evaluation
from mbtag.workbench import charts
from mbtag.workbench.concordance import Quote
from mbtag.workbench.report import Error, Page, shortlist

if TYPE_CHECKING:
    from mbtag.workbench.audit import Findings
    from mbtag.workbench.audit_arcs import ArcFindings
    from mbtag.workbench.cv import Validation

_REACH = 25  # words on each side of an error
_FIGURES = (*MEASURES, "many_to_one", "one_to_one", "v_measure", "classes", "tokens", "sentences")
_TABLES = {"Spans": "per_span", "Relations": "per_relation", "Lengths of arcs": "per_length"}


def evaluation_page(
    evaluation: Evaluation, report: dict[str, Any], paths: Sequence[PathLike]
) -> str:
    """`report` is the evaluation's. Induced classes stand for their commonest gold tags."""
    if evaluation.notation in ("senses", "bases", "cuts", "brackets"):
        raise UsageError(
            f"a page shows tags or classes, not {evaluation.notation}; leave out --report"
        )
    if evaluation.induced:
        page = _page("Evaluation of word classes", _renamed(evaluation), report, paths)
        return page._replace(sides=("gold", "class's commonest")).html()
    if evaluation.others:
        shown = _shown(evaluation)
        page = _page(f"Evaluation of {shown.field.name}", shown, shown.report(), paths)
        if "las" in report:
            page = _page("Evaluation of trees", shown, report, paths)
        rows = [
            {"column": name, "accuracy": own["accuracy"]} for name, own in report["columns"].items()
        ]
        tables = {"All columns (for a page on another, use --column)": rows}
        return page._replace(signature=report["signature"], tables={**page.tables, **tables}).html()
    return _page("Evaluation", evaluation, report, paths).html()


def validation_page(validation: "Validation", paths: Sequence[PathLike]) -> str:
    report, evaluation = validation
    pooled = evaluation.report() | {"signature": report["signature"]}
    page = _page(
        f"Cross-validation in {len(report['folds'])} folds", _shown(evaluation), pooled, paths
    )
    tables = {"Over the folds": summary_rows(report), "Each fold": report["folds"], **page.tables}
    curves = [charts.learning_curve(report["curve"]), *page.charts[:2]]
    return page._replace(charts=curves, tables=tables).html()


def audit_page(findings: "Findings | ArcFindings", paths: Sequence[PathLike]) -> str:
    evaluation, tokens = findings.evaluation, findings.tokens
    report = evaluation.report("held-out")
    page = _page("Audit", _shown(evaluation), report, paths, tokens, findings.notes())
    figures = {"tokens": report["tokens"], "disagreements": len(tokens)}
    return page._replace(
        figures=figures | {"agreement": report["accuracy"]},
        charts=[chart._replace(y_label="agreement") for chart in page.charts[1:]],
        order="The likeliest annotation errors come first.",
        sides=("present", "proposed"),
        leads_with="Suspects",
    ).html()


def _shown(evaluation: Evaluation) -> Evaluation:
    """A page's matrix and errors are of one column: the first, or of trees their relations."""
    return evaluation.only([evaluation.main_steps()[-1].fields[-1]])


def _page(
    title: str,
    evaluation: Evaluation,
    report: dict[str, Any],
    paths: Sequence[PathLike],
    wrong: I64 | None = None,
    notes: Sequence[str] = (),
) -> Page:
    """`wrong` has the tokens to list, in order, and `notes` a remark on each."""
    aligned, confidence = (
        Aligned.of(evaluation.gold, evaluation.prediction.tags),
        evaluation.prediction.confidence,
    )
    scored, words = aligned.scored, evaluation.corpus.sentences.words
    correct = aligned.correct[scored]
    curves = [charts.frequency_curve(words.frequencies()[words.ids[scored]], correct)]
    if confidence is not None:
        curves[:0] = (
            curve(confidence[scored], correct)
            for curve in (charts.review_curve, charts.calibration_curve)
        )
    if wrong is None:
        wrong = np.flatnonzero(aligned.wrong)
        if confidence is not None:
            wrong = wrong[np.argsort(-confidence[wrong], kind="stable")]
    listed = shortlist(aligned, wrong)
    errors = [
        Error(
            Quote.of(evaluation.corpus, token, _REACH),
            int(aligned.gold[token]),
            int(aligned.predicted[token]),
            None if confidence is None else float(confidence[token]),
            notes[place] if notes else "",
        )
        for place, token in zip(listed.tolist(), wrong[listed].tolist(), strict=True)
    ]
    return Page(
        title,
        name_of(*paths),
        report["signature"],
        {name: report[name] for name in _FIGURES if report.get(name) is not None},
        {title: report[key] for title, key in _TABLES.items() if report.get(key)},
        curves,
        aligned,
        errors,
        f"Errors, {'in the order of the text' if confidence is None else 'most confident first'}.",
    )


def _renamed(evaluation: Evaluation) -> Evaluation:
    gold, found = evaluation.gold, evaluation.prediction.tags
    table = contingency(gold, found)
    commonest = np.where(table.sum(axis=1), table.argmax(axis=1), MISSING).astype(np.int32)
    tags = Column(commonest[found.ids + 1], gold.types)
    return evaluation._replace(prediction=evaluation.prediction._replace(tags=tags))
