"""What each button does off the window's thread: call the recipe, and lay out what it found."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from papaya_acoustic.errors import PapayaError
from papaya_acoustic.jobs import Job
from papaya_acoustic.vision.tab.browser import Shelf

if TYPE_CHECKING:
    from pandas import DataFrame

    from papaya_acoustic.vision.models import PhotoModel
    from papaya_acoustic.vision.type_disease.proposals import Proposals

_QUIET = Job(on_note=lambda _: None)


@dataclass(frozen=True)
class Shown:
    """A result, ready for the tab's pages. ``save_all(folder, job)`` writes the whole of it."""

    message: str
    shelves: Mapping[str, Shelf] = field(default_factory=dict)
    explain: Callable[[str], Any] = list
    tables: Mapping[str, "DataFrame"] = field(default_factory=dict)
    figures: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    inputs: Sequence[str | Path] = ()
    simulated: bool = False
    save_all: Callable[[Path, Job], object] | None = None


@dataclass(frozen=True)
class Request:
    """The form as it stood when a button was pressed."""

    recipe: str
    photos: Path | list[Path]
    source: Mapping[str, Any]
    options: Mapping[str, Any]
    model: Path | None

    def load_model(self) -> "PhotoModel | None":
        """The chosen model, which must be this recipe's; None if none is chosen."""
        from papaya_acoustic.vision.models import PhotoModel

        if self.model is None:
            return None
        moved = {"embedders": names} if (names := self.options["embedders"]) else {}
        model = PhotoModel.load(self.model, **moved)
        if model.name != self.recipe:
            raise PapayaError(f"{self.model} is a {model.name} model. Use it in that recipe's tab.")
        return model

    @property
    def files(self) -> list[Path]:
        """Those besides the photos that no export may replace."""
        own = [self.photos / "sheet.csv"] if isinstance(self.photos, Path) else []
        return [path for path in (*own, self.source.get("sheet"), self.model) if path]


def look(request: Request, job: Job) -> Shown:
    """The photos of ``request``, so that the working can be seen before any training.

    ``job`` hears progress and notes.
    """
    from papaya_acoustic.vision import api, finding

    sheet = finding.own_sheet(request.photos, request.source.get("sheet"), _QUIET)
    samples = finding.find_photos(request.photos, sheet, request.source.get("pattern"), job)
    labels = [
        finding.cell_text(sample, "label") + " (proposed)" * finding.is_marked(sample, "proposed")
        for sample in samples
    ]
    paths = [sample.path for sample in samples]
    captions = [f"{label}\n{os.path.basename(p)}" for label, p in zip(labels, paths, strict=True)]
    classes = {finding.cell_text(sample, "label") for sample in samples} - {""}
    return Shown(
        f"Photos{f' in {Path(sheet).name}' if sheet else ''}: {len(samples):,}. "
        + (f"Classes: {len(classes)}." if classes else "To grade them, choose a model."),
        {"Photos": Shelf(paths, captions, labels)},
        partial(api.working, request.recipe, **request.options),
        simulated=any(finding.is_marked(sample, "simulated") for sample in samples),
    )


def train(output: Path, request: Request, job: Job) -> Shown:
    """Train as ``request`` says, into the file ``output``, and say so; with progress to ``job``."""
    from papaya_acoustic.vision import api

    choices = {**request.source, **request.options}
    model = api.train(request.recipe, request.photos, output=output, job=job, **choices)
    return Shown(f"Wrote {output}. {model.summary}.")


def evaluate(request: Request, job: Job) -> Shown:
    """The evaluation that ``request`` asks for, with progress to ``job``."""
    from papaya_acoustic.vision import api

    found = api.evaluate(
        request.recipe, request.photos, job=job, **request.source, **request.options
    )
    tables = found.tables
    return Shown(
        f"Misgraded: {len(found.misgraded):,} of {len(found.photos):,} photos.",
        {
            "Misgraded": _tested(found.misgraded),
            "All tested": _tested(found.photos),
            "Flagged": _flagged(found.flagged),
        },
        partial(api.working, request.recipe, **request.options),
        {stem: table.drop(columns="path", errors="ignore") for stem, table in tables.items()},
        found.figures,
        found.inputs,
        "simulated" in found.accuracy,
        found.write,
    )


def grade(request: Request, job: Job) -> Shown:
    """The photos of ``request`` as its model grades them, with progress to ``job``."""
    from papaya_acoustic.vision import api

    job.progress("Opening the model")
    if (model := request.load_model()) is None:
        return look(request, job)
    frame = api.predict(model, request.photos, job=job)
    graded = frame[frame["flags"] == ""]
    return Shown(
        f"Graded {len(graded):,} of {len(frame):,} photos with {model.summary}.",
        {
            "Graded": _graded(graded),
            "Least sure first": _graded(graded.sort_values("confidence", kind="stable")),
            "Flagged": _flagged(frame[frame["flags"] != ""]),
        },
        partial(api.working, model),
        {"predictions": frame.drop(columns="path")},
        inputs=[*request.files, *frame.path],
        simulated=model.simulated,
    )


def features(request: Request, job: Job) -> Shown:
    """The table of features that ``request`` asks for, with progress to ``job``."""
    from papaya_acoustic.vision import api

    choices = {**request.source, **request.options, "model": request.load_model()}
    frame = api.features(request.recipe, request.photos, job=job, **choices)
    return Shown(
        f"Rows of features: {len(frame):,}. Export the table to join it to taps in the Curves tab.",
        tables={"features": frame},
        inputs=request.files,
    )


def propose(output: Path, request: Request, job: Job) -> "Proposals":
    """Labels for the photos of ``request``, in the new sheet ``output``; progress to ``job``."""
    from papaya_acoustic.vision.type_disease import proposals

    choices = {**request.source, **request.options}
    return proposals.propose(request.photos, output=output, job=job, **choices)


def reopen(request: Request, job: Job) -> "Proposals":
    """The proposals in the sheet of ``request``, with notes to ``job``."""
    from papaya_acoustic.vision.type_disease.proposals import open_proposals

    if request.source["sheet"] is None:
        raise PapayaError("Choose the sheet of proposed labels first, or press Propose labels.")
    return open_proposals(request.photos, request.source["sheet"], job)


def _tested(frame: "DataFrame") -> Shelf:
    rows = list(zip(frame.truth, frame.label, frame.confidence, strict=True))
    return Shelf(
        frame.path.tolist(),
        [f"{'✓' if said == truth else '✕'} {said}\nis {truth}" for truth, said, _ in rows],
        [f"labelled {truth}, graded {said} ({sure:.0%})" for truth, said, sure in rows],
    )


def _graded(frame: "DataFrame") -> Shelf:
    verdicts = [
        f"{said} ({sure:.0%})" for said, sure in zip(frame.label, frame.confidence, strict=True)
    ]
    return _named(frame, verdicts)


def _flagged(frame: "DataFrame") -> Shelf:
    return _named(frame, [f"⚠ {flag.replace('_', ' ')}" for flag in frame["flags"]])


def _named(frame: "DataFrame", verdicts: list[str]) -> Shelf:
    names = map(os.path.basename, frame.path)
    return Shelf(
        frame.path.tolist(), list(map("\n".join, zip(verdicts, names, strict=True))), verdicts
    )
