"""`retinaseg validate`."""

from retinaseg.cli.scoring_module import ScoringModule
from retinaseg.cli.test import Test
from retinaseg.data.datamodule import FundusDataModule


class Validate(Test):
    """Score weights on the training split's images that they did not learn from."""

    name = "validate"

    def validate(self, model: ScoringModule, datamodule: FundusDataModule) -> None:
        datamodule.scores_training_split = model.is_validating = True
        self.test(model, datamodule)


def run(arguments: list[str]) -> int:
    return Validate(arguments).status
