"""The files of the config's `dataset` section."""

from relpipe.config import Dataset
from relpipe.formats.brat import text_uri
from relpipe.formats.files import File, find_files


def dataset_files(dataset: Dataset, split: str) -> list[File]:
    """brat's texts are read with their .ann files, so they are not listed themselves."""
    key = f"dataset.{split}"
    settings = dataset.model_dump(include={"columns", "header", "encoding", "na_labels"})
    listed = find_files(dataset.splits()[split], key, section="dataset", **settings)
    files = {file.uri: file for file in listed}
    annotations = [file for file in listed if text_uri(file) != file.uri]
    for file in annotations:
        text = files.pop(text_uri(file), None) or find_files([text_uri(file)], key)[0]
        files[file.uri] = file._replace(stamp=file.stamp and text.stamp and file.stamp + text.stamp)
    return [file for file in files.values() if not (annotations and file.uri.endswith(".conf"))]
