"""The JSON exports of doccano and Label Studio."""

from collections.abc import Iterator
from typing import Any

from relpipe.formats.annotated import Link, Marking, instances
from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.json_objects import read_objects
from relpipe.formats.records import Instance, Reject


def read_doccano(file: File) -> Iterator[Instance | Reject]:
    return parsed(read_objects(file), _doccano)


def read_label_studio(file: File) -> Iterator[Instance | Reject]:
    return parsed(read_objects(file), lambda task: _label_studio(task, file))


def _doccano(row: Fields) -> Iterator[Instance | Reject]:
    entities = {}
    for each in row.values["entities"]:
        start, end = map(Fields(0, each).offset, ("start_offset", "end_offset"))
        entities[each["id"]] = Marking(start, end)
    links = [
        Link(row.line, each["from_id"], each["to_id"], Fields(0, each).required("type"))
        for each in row.values["relations"]
    ]
    text = row.text("text") or row.required("text")
    return instances(row.line, row.text("id") or str(row.line), text, entities, links)


def _label_studio(task: Fields, file: File) -> Iterator[Instance | Reject]:
    """Of several annotations, the ground truth counts, or else the last one."""
    annotations = [each for each in task.values["annotations"] if not each.get("was_cancelled")]
    if not annotations:
        return iter([Reject(task.line, "the task has no annotation", is_expected=True)])
    chosen = next((each for each in annotations if each.get("ground_truth")), annotations[-1])
    entities, links = {}, []
    for result in chosen["result"]:
        value = result.get("value", {})
        if "start" in value:
            if "startOffset" in value:
                raise ValueError("its spans are in HTML or paragraphs, not in plain text")
            start, end = map(Fields(0, value).offset, ("start", "end"))
            entities[result["id"]] = Marking(start, end, value.get("text"))
        elif result["type"] == "relation":
            links += _links(task.line, result)
    text = _task_text(task.values["data"], file)
    return instances(task.line, task.text("id") or str(task.line), text, entities, links)


def _links(line: int, result: dict[str, Any]) -> list[Link]:
    if not result.get("labels"):
        raise ValueError("a relation has no label")
    forward, backward = (result["from_id"], result["to_id"]), (result["to_id"], result["from_id"])
    ways = {"left": [backward], "bi": [forward, backward]}.get(result.get("direction", ""))
    return [Link(line, *pair, each) for each in result["labels"] for pair in ways or [forward]]


def _task_text(data: dict[str, Any], file: File) -> str:
    key = str(file.columns.get("text", next(iter(data)) if len(data) == 1 else "text"))
    if not isinstance(data.get(key), str):
        raise ValueError(
            f"no text {key} among {', '.join(data)}; name it with {file.key('columns')}.text"
        )
    return str(data[key])
