"""From the paths that a user gives to a batch: loose files, and trials with all that they know."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from papaya_acoustic.audio.captures import AUDIO_SUFFIXES, is_recording
from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.samples import Sample, gather
from papaya_acoustic.jobs import Job
from papaya_acoustic.taps.settings import Settings
from papaya_acoustic.trials.analysis import Batch
from papaya_acoustic.trials.copies import Holding, copy_note, originals

Paths = str | Path | Iterable[str | Path]

_DESCRIBING = ("trial", "fruit", "treatment", "day", "mass_g", "date", "harvested")


def gather_batch(
    paths: Paths, sheet: str | Path | None, pattern: str | None, job: Job
) -> tuple[Batch, set[Settings]]:
    """Find the files to measure.

    Args:
        paths: Sound files, folders and trials. A trial inside a folder is still a trial.
        sheet: A sample sheet for the loose files or, if there are none, for the trials' files.
        pattern: Likewise, for their names.
        job: Takes progress and notes.

    Returns:
        The batch, and the settings of its trials.
    """
    given = [str(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not given:
        raise UsageError("Give at least one sound file, folder or trial.")
    trials = list(filter(_is_trial, given))
    loose = [path for path in given if path not in trials]
    described = bool(sheet or pattern)
    if described and not loose:
        loose, trials = trials, []
    samples = (
        gather(loose, AUDIO_SUFFIXES, accept=is_recording, sheet=sheet, pattern=pattern, job=job)
        if loose
        else []
    )
    if described and samples:
        _note_folder(samples)
    found = _trials_among(samples, loose)
    if not (trials or found):
        return Batch(samples), set()

    batch, settings = _of_trials([*trials, *found], job)
    inside = tuple(os.path.join(folder, "") for folder in found)
    theirs = [sample for sample in samples if sample.path.startswith(inside)]
    if described:
        _redescribe(batch, theirs, inside, overrule=bool(sheet), job=job)
    # After the trials' own, so that a recording that a trial has imported is the copy.
    batch.samples += [sample for sample in samples if not sample.path.startswith(inside)]
    return batch, settings


def _of_trials(paths: list[str], job: Job) -> tuple[Batch, set[Settings]]:
    """The trials' taps, with those of a backup left out or given to its original."""
    from papaya_acoustic.trials.store import Trial
    from papaya_acoustic.trials.store.table import untapped_days

    batch = Batch()
    with ExitStack() as stack:
        distinct = {os.path.realpath(path): path for path in paths}.values()
        trials = [stack.enter_context(Trial.open(path)) for path in distinct]
        stored = [trial.stored_taps() for trial in trials]
        digests = [{tap.digest for tap in taps} - {""} for taps in stored]
        changes = [len(trial.history()) for trial in trials]
        homes = originals(list(map(Holding, digests, changes)))
        names: dict[int, str] = {}
        for index in sorted(range(len(trials)), key=lambda index: homes[index] != index):
            trial, home = trials[index], homes[index]
            for notice in trial.notices:
                job.note(notice)
            if not trial.taps.count:
                job.note(f"{trial.path} holds no taps yet.")
            if days := untapped_days(trial, stored[index]):
                job.note(
                    f"{trial.path} has {len(days):,} record(s) with readings or photos but no "
                    "taps, which this table lacks. To analyse those too, give the trial itself."
                )
            if home == index:
                names[index] = str(trial.path) if trial.name in names.values() else trial.name
                batch.add_trial(trial, names[index])
            else:
                count = len(digests[index] & digests[home])
                job.note(copy_note(str(trial.path), str(trials[home].path), count))
                rest = [tap for tap in trial.rows() if tap.digest not in digests[home]]
                batch.add_stored(rest, names[home])
        return batch, {trials[index].settings for index in names}


def _redescribe(
    batch: Batch, described: list[Sample], folders: tuple[str, ...], overrule: bool, job: Job
) -> None:
    """Keep the files under ``folders`` that a sheet or pattern names, with what it adds.

    A file's name is as it was first stored, so it never overrules the trial's corrections.
    """
    by_path = {os.path.normpath(sample.path): sample for sample in described}
    samples, differing = [], 0
    for stored in batch.samples:
        path = os.path.abspath(stored.path)
        if not path.startswith(folders):
            samples.append(stored)
        elif given := by_path.get(path):
            ours, theirs = _known(stored), _known(given)
            differing += any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())
            fields = ours | theirs if overrule else theirs | ours
            extra = {name: cell for name, cell in given.extra.items() if cell not in ("", None)}
            samples.append(replace(stored, file=given.file, extra=stored.extra | extra, **fields))
    batch.samples = samples
    if differing:
        job.note(
            f"The {'sheet' if overrule else 'pattern'} and the trial describe {differing:,} "
            f"file(s) differently. The {'sheet' if overrule else 'trial'}'s values were used."
        )


def _known(sample: Sample) -> dict[str, Any]:
    cells = {name: getattr(sample, name) for name in _DESCRIBING}
    return {name: cell for name, cell in cells.items() if cell not in ("", None)}


def _note_folder(samples: list[Sample]) -> None:
    """Say where the files' names start from, so that a report on the table finds its recordings."""
    first = samples[0]
    folder = first.path.replace(os.sep, "/").removesuffix(first.file)
    if folder.endswith("/") and "folder" not in first.extra:
        only = {"folder": folder}
        for sample in samples:
            sample.extra = sample.extra | only if sample.extra else only


def _is_trial(path: str) -> bool:
    if not os.path.isdir(path):
        return False
    from papaya_acoustic.trials.store import is_trial

    return is_trial(path)


def _trials_among(samples: list[Sample], roots: list[str]) -> list[str]:
    """The trials, at or under ``roots``, that hold any of ``samples``."""
    tops = tuple(os.path.join(os.path.abspath(root), "") for root in roots)
    found, seen = [], set()
    for folder in dict.fromkeys(sample.path.rpartition(os.sep)[0] for sample in samples):
        while folder not in seen and os.path.join(folder, "").startswith(tops):
            seen.add(folder)
            found += [folder] if _is_trial(folder) else []
            folder = os.path.dirname(folder)
    return found
