"""Give every model and run a name that no other has."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from tealeaves.io import streams
from tealeaves.topics.lists import Topic
from tealeaves.topics.read import fitted
from tealeaves.topics.read.entries import Entry
from tealeaves.topics.read.sources import Source


def _own_names(sources: Sequence[Source]) -> list[str]:
    """Each source's shortest name that sets it apart from the others under its given name."""
    groups = defaultdict(list)
    choices = [_choices(source) for source in sources]
    for number, source in enumerate(sources):
        groups[source.given_name, choices[number][0]].append(number)
    names = [""] * len(sources)
    for (given_name, first), group in groups.items():
        counted = [f"{'' if given_name else f'{first}-'}{n + 1}" for n in range(len(group))]
        levels = zip(*(choices[number] for number in group), strict=False)
        distinct = next((level for level in levels if len(set(level)) == len(group)), counted)
        for number, name in zip(group, distinct, strict=True):
            names[number] = name
    return names


def _choices(source: Source) -> list[str]:
    if source.given_run:
        return [source.given_run]
    if isinstance(path := source.content, Path):
        folders = path.resolve().parent.parts[1:]
        stem = streams.name_of(path)
        within = ["/".join([*folders[-n:], stem]) for n in range(1, min(len(folders), 4) + 1)]
        return [stem, path.name, *within, str(path)]
    model = source.content[0] if fitted.is_pair(source.content) else source.content
    return [type(model).__name__ if fitted.is_model(model) else "topics"]


def named_topics(sources: Sequence[Source], entries: Sequence[list[Entry]]) -> list[Topic]:
    """Sources given one name are runs of one model. Others are never pooled by accident."""
    names = _own_names(sources)
    fits = [_fits(*parts) for parts in zip(sources, names, entries, strict=True)]
    claims = Counter(fit for own in fits for fit in set(own.values()))
    models = Counter(model for own in fits for model in {model for model, _ in own.values()})
    given = Counter(source.given_name for source in sources)
    topics = []
    for number, (source, name) in enumerate(zip(sources, names, strict=True)):
        own = fits[number]
        # Files add up to one model only where each says which runs of it they hold.
        clash = any(
            claims[model, run] > 1 or (models[model] > 1 and None in key)
            for key, (model, run) in own.items()
        )
        for key, (model, run) in own.items():
            if (
                source.given_name
                and given[source.given_name] > 1
                and (run is None or claims[model, run] > 1)
            ):
                own[key] = model, f"{name}/{run}" if run else name
            elif clash and not source.given_name:
                own[key] = f"{name}/{model}" if key[0] else _fuller_name(source, number), run
        for entry in entries[number]:
            model, run = own[entry.model, entry.run]
            topics.append(Topic(model, str(entry.label), tuple(entry.terms), run))
    return topics


def _fuller_name(source: Source, number: int) -> str:
    return str(source.content) if isinstance(source.content, Path) else f"topics ({number + 1})"


def _fits(
    source: Source, name: str, entries: list[Entry]
) -> dict[tuple[str | None, str | None], tuple[str, str | None]]:
    """From each model and run as the source has them to their names, before any clash."""
    written = dict.fromkeys((entry.model, entry.run) for entry in entries)
    if not source.given_name:
        return {(model, run): (model or name, run) for model, run in written}
    several = len({model for model, _ in written}) > 1
    return {
        (model, run): (f"{source.given_name}/{model}" if several else source.given_name, run)
        for model, run in written
    }
