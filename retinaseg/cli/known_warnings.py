"""Libraries' warnings about what is done here on purpose. Every other warning is shown."""

import warnings

KNOWN = (
    # A command hands its arguments to LightningCLI itself.
    "LightningCLI's args parameter is intended to run from within Python",
    # There may be no validation images.
    "Total length of `list` across ranks is zero",
    # Only whole epochs are logged.
    r"The number of training batches \(\d+\) is smaller than the logging interval",
    # Validation is gathered from every rank before it is logged, and the first rank's loss will do.
    r"It is recommended to use `self.log\('"
    r"(val_f1|val_loss|val_auc|threshold|loss|stage|classifier_accuracy)'",
    # The CPU was asked for, or is a Mac's default, or the engine alone is on the GPU.
    "GPU available but not used",
    # `predict` writes files, and returns nothing.
    "predict returned None",
    # Lightning's own use of a torch class.
    r"`isinstance\(treespec, LeafSpec\)` is deprecated",
)


def ignore_known_warnings() -> None:
    for start in KNOWN:
        warnings.filterwarnings("ignore", start)
    # A bad file is reported once, in its row. pydicom's own words can quote a patient's fields.
    warnings.filterwarnings("ignore", module=r"(pydicom|PIL)\.")
