"""The help of the commands that LightningCLI parses, whose own runs to hundreds of lines."""

_WEIGHTS = """\
  --ckpt_path WEIGHTS     a checkpoint, or default, compact-drive, dnet-drive or cas-drive
  --network FILE.py:CLASS your own network's class, if the weights are of one
  --style NAME            draw vessels as the labellers of drive, stare, chase or hrf do
  --anatomy WEIGHTS       other weights for arteries and veins, or for the disc
  --threshold 0.5         in place of the one stored with the weights
  --flips true            average over four mirror images
  --form NAME             for CAS: fast, published or pretrained"""
_DATA = """\
  --data.dataset NAME     drive, stare, chase, hrf, fives, rite, hrf-av, idrid, drishti, deepdrid
  --data.root DIR         its folder; by default $RETINASEG_DATA/NAME
  --data.images DIR       or your own photographs,
  --data.labels DIR         their labels, paired by name,
  --data.fov DIR            and their field-of-view masks, if there are any
  --data.sheet FILE       or a sheet with the columns image, label, participant and split
  --data.split NAME       such as fold:1/5"""
_DEVICES = """\
  --trainer.accelerator cpu, --trainer.devices 4, --trainer.precision 16-mixed"""


def _page(command: str, operand: str, purpose: str, examples: list[str], *options: str) -> str:
    return "\n".join(
        [
            f"usage: retinaseg {command} {operand}[options]\n\n{purpose}\n",
            *(f"  retinaseg {command} {example}" for example in examples),
            "\noptions:",
            *options,
            _DEVICES,
            f"\n`retinaseg {command} --help_all` lists every option, Lightning's too.",
        ]
    )


def _scoring(command: str, images: str, *more: str) -> str:
    examples = ["--config dnet_drive.yaml", "--ckpt_path runs/mine/version_0/checkpoints/best.ckpt"]
    options = """\
  --config FILE           the data, and without --ckpt_path that config's latest run
  --out DIR               the folder for the scores; by default a new one
  --overwrite             replace scores that are there"""
    return _page(
        command, "", f"Score weights on {images}.", examples, options, *more, _WEIGHTS, _DATA
    )


SHORT_HELPS = {
    "predict": _page(
        "predict",
        "PHOTOS ",
        "Segment and measure a photograph, a folder of them, or those in a .csv or .xlsx sheet.\n"
        "Research software, not for diagnosis.",
        ["photos/ --out out/", "cohort.csv --out out/", 'photos/ --out out/ --save "[mask]"'],
        """\
  --out DIR               the folder for the results; the same command resumes
  --save "[mask,...]"     of mask, probability, overlay, artery_vein, disc, measures and report;
                          by default all but probability
  --pixel_size_um 6.5     a pixel's side on the retina, for measures in micrometres
  --min_quality 0.5       the least quality_score that is marked usable
  --accept_all            segment pictures that would be rejected, too
  --batch_size 8          photographs that go to a GPU together
  --processes 8           that share a GPU, to read and measure on more cores
  --overwrite             replace results made with other weights, options or images""",
        _WEIGHTS,
    ),
    "fit": _page(
        "fit",
        "",
        "Train a model. Each run gets a new folder, runs/CONFIG/version_N.",
        [
            "--config dnet_drive.yaml",
            "--config finetune.yaml --data.images photos/ --data.labels labels/",
            "--config compact_drive.yaml --network my_net.py:MyNet",
        ],
        """\
  --config FILE           a file, or a packaged config; later ones override earlier ones
  --print_config          show every option's value, and stop
  --ckpt_path FILE        resume a run from its checkpoints/last.ckpt
  --network FILE.py:CLASS your own nn.Module, in place of the config's network
  --network_args "{a: 1}" its constructor's arguments
  --model.weights WEIGHTS start from these
  --model.criterion CLASS, --optimizer CLASS, --lr_scheduler CLASS
  --model.help SingleNetwork   a model's options; or StagedCAS
  --seed_everything 0, --trainer.max_epochs 10, --data.validation_subjects 3""",
        _DATA,
    ),
    "test": _scoring(
        "test",
        "a dataset's test images",
        "  --allow_seen            score images that trained the weights, and mark the result",
    ),
    "validate": _scoring("validate", "the images of the training split that did not train them"),
}
