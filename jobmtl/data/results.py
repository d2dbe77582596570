"""The rows that `jobmtl predict` writes: the id, the input's own cells, then the prediction."""

from dataclasses import dataclass

import pyarrow
from pyarrow import float64, int64, list_, string, struct

from jobmtl.data.formats import Row
from jobmtl.data.postings import Entry, PostingFile
from jobmtl.data.writing import Types
from jobmtl.schema import Prediction

_PREDICTION: Types = dict.fromkeys(Prediction.model_fields, string()) | {
    "candidates": list_(string()),
    "confidence": float64(),
    "categories": list_(struct({"label": string(), "probability": float64()})),
    "labels": list_(string()),
    "flags": list_(string()),
    "passages": list_(struct({"start": int64(), "end": int64(), "text": string()})),
}


@dataclass(frozen=True)
class Layout:
    kept: dict[str, str]
    """Each input column's name in the output."""
    types: Types

    @classmethod
    def of(cls, file: PostingFile | None) -> "Layout":
        """A column with a prediction's name, such as `headline`, becomes `input_headline`."""
        columns = dict(file.table.columns) if file else {}
        id_column = next(iter(file.columns.get("id", ())), None) if file else None
        is_number = id_column is None or pyarrow.types.is_integer(columns[id_column])
        if id_column == "id":
            del columns["id"]
        kept, taken = {}, {"id", *_PREDICTION}
        for column in columns:
            name = column
            while name in taken or (name != column and name in columns):
                name = f"input_{name}"
            taken.add(name)
            kept[column] = name
        own = {kept[column]: kind for column, kind in columns.items()}
        return cls(kept, {"id": int64() if is_number else string(), **own, **_PREDICTION})

    def row(self, entry: Entry, prediction: Prediction) -> Row:
        cells = {name: entry.cells.get(column) for column, name in self.kept.items()}
        return {"id": entry.read.id, **cells, **prediction.model_dump()}
