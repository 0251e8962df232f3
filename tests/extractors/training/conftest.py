import pytest

from tests.extractors.training.tiny import EXAMPLES, save_encoder
from tests.helpers import write, write_labels


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    save_encoder(folder / "encoder")
    write_labels(folder / "labels.jsonl", EXAMPLES)
    write(folder / "more.txt", "CRH2A3车车门异响，更换\nCRH380A1车受电弓卡滞")
    return folder
