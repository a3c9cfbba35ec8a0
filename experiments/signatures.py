"""Write the signatures by which weights from before format 3 know copies of public photographs."""

from experiments.plan import DATASETS
from experiments.provenance import write_json
from retinaseg.data.catalogue import open_split
from retinaseg.data.samples import load_case
from retinaseg.upgrade import PUBLIC_SIGNATURES

if __name__ == "__main__":
    splits = map(open_split, DATASETS)
    cases = (load_case(sample) for split in splits for sample in split.training + split.test)
    write_json(PUBLIC_SIGNATURES, {case.fingerprint: case.likeness.signature() for case in cases})
