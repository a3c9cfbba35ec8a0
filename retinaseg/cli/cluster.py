"""Make the Trainer's options agree with the job that they run in, or say why they do not."""

import os
from pathlib import Path
from typing import Any

from lightning import Trainer
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from retinaseg.errors import UserError


def slurm_settings(plugins: Any, root: Path) -> dict[str, Any]:
    """The Trainer's options that change in a SLURM job."""
    if not SLURMEnvironment.detect():
        return {}
    # Lightning would resume any run from a hpc_ckpt_*.ckpt in its root, whoever left it there.
    settings: dict[str, Any] = {"default_root_dir": root / "slurm"}
    plugins = plugins if isinstance(plugins, list) else [plugins] if plugins else []
    if TorchElasticEnvironment.detect() or any(isinstance(p, ClusterEnvironment) for p in plugins):
        return settings
    tasks, nodes = int(os.environ["SLURM_NTASKS"]), int(os.environ.get("SLURM_NNODES", 1))
    if tasks == 1:
        # The one task starts its further devices itself, as outside SLURM.
        return settings | {"plugins": [*plugins, LightningEnvironment()]}
    if nodes == 1:
        os.environ.setdefault("SLURM_NTASKS_PER_NODE", str(tasks))
    if "SLURM_NTASKS_PER_NODE" not in os.environ:
        raise UserError(
            f"This job has --ntasks={tasks} on {nodes} nodes. Give it --ntasks-per-node."
        )
    return settings | {"plugins": [*plugins, SLURMEnvironment(auto_requeue=False)]}


def is_launched() -> bool:
    """Whether torchrun or SLURM has started the ranks."""
    is_one_of_many = SLURMEnvironment.detect() and os.environ["SLURM_NTASKS"] != "1"
    return TorchElasticEnvironment.detect() or is_one_of_many


def check_launched_processes(trainer: Trainer) -> None:
    """Else each would take itself for the first rank, or wait for ranks that never come."""
    if not is_launched():
        return
    wanted = trainer.num_devices * trainer.num_nodes
    if TorchElasticEnvironment.detect():
        launched, setting = int(os.environ["WORLD_SIZE"]), "torchrun's --nproc-per-node"
    else:
        launched, setting = int(os.environ["SLURM_NTASKS"]), "SLURM's --ntasks"
    nodes = int(os.environ.get("SLURM_NNODES", 0)) if setting.startswith("SLURM") else 0
    if launched != wanted or nodes not in (0, trainer.num_nodes):
        raise UserError(
            f"The job has {launched} tasks{f' on {nodes} nodes' * (nodes > 1)}, but "
            f"--trainer.devices is {trainer.num_devices} and --trainer.num_nodes is "
            f"{trainer.num_nodes}. Change those, or {setting}, to give one task for each device."
        )
