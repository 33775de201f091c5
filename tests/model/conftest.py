import pytest

from tests.model.small import small_model


@pytest.fixture(params=["rahgnn", "rahgnn-paper"])
def model_and_examples(request):
    return small_model(request.param)
