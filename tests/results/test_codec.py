import json
from pathlib import Path

import jsonschema
import pytest

from gofreport.core.errors import InputError
from gofreport.results import from_json, json_schema, to_dict

HERE = Path(__file__).parent


@pytest.fixture
def content():
    return to_dict(from_json((HERE / "format-1" / "several.json").read_bytes()))


@pytest.mark.parametrize(
    "path",
    [
        "models 0 statistics degree mean",
        "models 0 statistics degree pointwise_upper",
        "models 0 statistics mixing:team levels",
        "models 0 statistics triangles histogram counts",
        "models 0 prediction roc x",
        "models 0 prediction calibration band lower",
        "comparison paths 0 training",
        "comparison tables 0 rows 0",
    ],
)
def test_a_list_of_the_wrong_length_is_damage(content, path):
    part = content
    for key in path.split():
        part = part[int(key) if key.isdigit() else key]
    part.pop()
    with pytest.raises(InputError, match=r"damaged: .* differ in length"):
        from_json(json.dumps(content))


def test_a_drawing_must_be_base_64(content):
    content["models"][0]["drawing"] = '"><p>'
    with pytest.raises(InputError, match="damaged"):
        from_json(json.dumps(content))


def test_the_published_schema_is_current_and_results_meet_it(content):
    schema = json.loads((HERE.parents[1] / "docs" / "results.schema.json").read_text("utf-8"))
    current = json.loads(json.dumps(json_schema()))  # a default may be a tuple
    assert schema == current, "Write it again as docs/contributing.md shows."
    content["models"][0]["prediction"] |= {"log_loss": "inf", "auc": None}
    results = from_json(json.dumps(content))
    assert results.models[0].prediction.log_loss == float("inf")
    jsonschema.validate(to_dict(results), schema)
    content["models"][0]["verdict"] = "correct"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(content, schema)
