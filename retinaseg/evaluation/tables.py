"""A test's record, for people to read."""

from typing import Any

from rich.table import Table

ROWS = {
    "f1": "F1",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "auc_roc": "AUC (ROC)",
    "auc_pr": "AUC (PR)",
    "mean_dice": "Dice, mean of images",
}


def score_table(record: dict[str, Any]) -> Table:
    table = Table("Pooled over pixels", "Inside the FOV", "Whole frame")
    for key, title in ROWS.items():
        table.add_row(title, *(f"{record[region][key]:.4f}" for region in ("fov", "frame")))
    return table


def protocol_lines(record: dict[str, Any]) -> list[str]:
    protocol = record["protocol"]
    form = f", {protocol['form']} form" if protocol["form"] else ""
    lines = [
        f"Weights    {record['weights']}",
        f"Data       {protocol['dataset']}, split {protocol['split']}: "
        f"{len(protocol['images'])} test images against the first observer",
        f"FOV        {protocol['fov']}",
        f"Threshold  {record['threshold']:.4g}, {protocol['threshold_source']}",
        f"Inference  flips {'on' if protocol['flips'] else 'off'}, {protocol['precision']}{form}",
    ]
    if seen := protocol["seen_in_training"]:
        lines.append(
            f"NOT A TEST RESULT: {len(seen)} of these images trained or tuned the weights."
        )
    return lines
