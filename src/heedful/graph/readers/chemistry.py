"""SMILES to graphs, with the Open Graph Benchmark's features of atoms and bonds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from heedful.files.errors import HeedfulError, import_extra
from heedful.graph.graphs import CIP, Graph, GraphOptions
from heedful.workers.pool import in_pool

Found = TypeVar("Found")

MAX_SMILES = 10_000
_CHUNK, _IN_PROCESS, _SECONDS_A_MOLECULE, _SECONDS_A_CHUNK = 200, 5000, 20, 120
_ORDINARY_LENGTH, _ORDINARY_DIGITS = 300, 24  # a ring takes two digits
_HYBRIDS = {"SP": 0, "SP2": 1, "SP3": 2, "SP3D": 3, "SP3D2": 4}
_BONDS = {1: 0, 2: 1, 3: 2, 12: 3}  # single, double, triple, aromatic
_CIP_LABELS = {"R": 1, "S": 2, "r": 3, "s": 4}  # small for pseudo-asymmetry, as in a trans ring
_CIP_STEPS = 1_250_000  # about a second; a protein takes 600
_DESCRIPTORS = (
    *("CalcExactMolWt", "CalcTPSA", "CalcNumHBD", "CalcNumHBA", "CalcNumRotatableBonds"),
    *("CalcNumRings", "CalcNumAromaticRings", "CalcNumHeteroatoms", "CalcFractionCSP3"),
)


def rdkit(module: str = "Chem") -> Any:
    return import_extra(f"rdkit.{module}", "chem", "reading SMILES")


def molecules(smiles: Sequence[str], options: GraphOptions) -> list[Graph | HeedfulError]:
    return _each(partial(_graph, options=options), smiles, options.jobs)


def scaffolds(smiles: Sequence[str]) -> list[str | HeedfulError]:
    """Bemis and Murcko's, with chirality."""
    return _each(_scaffold, smiles, jobs=1)


def sketch(smiles: str) -> tuple[np.ndarray, list[str]]:
    """Each atom's place on paper, and its symbol."""
    (found,) = _each(_sketch, [smiles], jobs=1)
    if isinstance(found, HeedfulError):
        raise found
    return found


def _each(
    function: Callable[[str], Found], smiles: Sequence[str], jobs: int | None
) -> list[Found | HeedfulError]:
    """RDKit can hang or crash on an extraordinary molecule, so each goes to a worker by itself."""
    rdkit()
    convert = partial(_convert, function)
    ordinary = {at: one for at, one in enumerate(smiles) if _is_ordinary(one)}
    chunks = [{at: one} for at, one in enumerate(smiles) if at not in ordinary]
    found: dict[int, Found | HeedfulError] = {}
    if len(ordinary) <= _IN_PROCESS or jobs == 1:
        found = convert(ordinary)
    else:
        items = list(ordinary.items())
        chunks += [dict(items[start : start + _CHUNK]) for start in range(0, len(items), _CHUNK)]
    if chunks:
        with in_pool(convert, chunks, seconds=_deadline, jobs=jobs) as pool:
            for chunk, some in pool:
                found |= dict.fromkeys(chunk, some) if isinstance(some, HeedfulError) else some
    return [found[at] for at in range(len(smiles))]


def _is_ordinary(smiles: str) -> bool:
    """Short, with few rings, and without the fields of extended SMILES."""
    is_small = len(smiles) <= _ORDINARY_LENGTH and sum(map(str.isdigit, smiles)) <= _ORDINARY_DIGITS
    return is_small and "|" not in smiles


def _deadline(chunk: dict[int, str]) -> float:
    return _SECONDS_A_MOLECULE if len(chunk) == 1 else _SECONDS_A_CHUNK


def _convert(
    function: Callable[[str], Found], chunk: dict[int, str]
) -> dict[int, Found | HeedfulError]:
    found: dict[int, Found | HeedfulError] = {}
    with rdkit("rdBase").BlockLogs():
        for at, smiles in chunk.items():
            try:
                found[at] = function(smiles)
            except HeedfulError as error:
                found[at] = error
            except (RuntimeError, ValueError) as error:  # one of RDKit's own checks failed
                cause = " ".join(str(error).split())
                found[at] = HeedfulError(f"RDKit cannot read {smiles!r:.80} ({cause:.80})")
    return found


def _scaffold(smiles: str) -> str:
    murcko = rdkit("Chem.Scaffolds.MurckoScaffold")
    return murcko.MurckoScaffoldSmiles(mol=_parse(smiles), includeChirality=True)


def _sketch(smiles: str) -> tuple[np.ndarray, list[str]]:
    molecule = _parse(smiles)
    rdkit("Chem.rdDepictor").Compute2DCoords(molecule)
    symbols = [atom.GetSymbol() for atom in molecule.GetAtoms()]
    return molecule.GetConformer().GetPositions()[:, :2] * (1, -1), symbols


def _parse(smiles: str) -> Any:
    if not smiles or len(smiles) > MAX_SMILES:
        raise HeedfulError(
            f"longer than {MAX_SMILES:,} characters" if smiles else "there is no SMILES"
        )
    chem, options = rdkit(), rdkit().SmilesParserParams()
    options.parseName = False  # or "CC O" would be ethane
    # RDKit drops other characters at either end in silence, and all that follows a NUL.
    is_plain = smiles.isascii() and smiles.isprintable()
    if is_plain and (molecule := chem.MolFromSmiles(smiles, options)) is not None:
        return molecule
    options.sanitize = False
    raw = chem.MolFromSmiles(smiles, options) if is_plain else None
    problems = [] if raw is None else chem.DetectChemistryProblems(raw)
    cause = f": {problems[0].Message()}" if problems else ""
    raise HeedfulError(f"{smiles!r:.80} is not valid SMILES{cause}")


def _graph(smiles: str, options: GraphOptions) -> Graph:
    molecule = _parse(smiles)
    if not (count := molecule.GetNumAtoms()):
        raise HeedfulError("there is no atom")
    if molecule.GetStereoGroups():  # a racemate can be written as either mirror image
        rdkit().CanonicalizeEnhancedStereo(molecule)
    if options.canonical_tags and "@" in smiles:
        molecule = _with_canonical_tags(molecule)
    atoms, bonds = [], []
    for index in range(count):
        atom = molecule.GetAtomWithIdx(index)
        atoms.append(
            (
                *(atom.GetAtomicNum() - 1, atom.GetChiralTag(), atom.GetTotalDegree()),
                *(atom.GetFormalCharge() + 5, atom.GetTotalNumHs(), atom.GetNumRadicalElectrons()),
                _HYBRIDS.get(atom.GetHybridization().name, 5),
                *(atom.GetIsAromatic(), atom.IsInRing()),
            )
        )
        for bond in atom.GetBonds():  # so each comes once from either end
            kind = _BONDS.get(bond.GetBondType(), 4), bond.GetStereo(), bond.GetIsConjugated()
            bonds.append((bond.GetOtherAtomIdx(index), index, *kind))
    table = np.array(bonds, np.int16).reshape(-1, 5)
    return Graph(
        count,
        table[:, :2].astype(np.int64),
        {
            "x": np.array(atoms, np.int16),
            CIP: _cip_labels(molecule) if "@" in smiles else np.zeros((count, 1), np.int8),
        },
        {"edge_attr": table[:, 2:]} if bonds else {},
        _descriptors(molecule) if options.descriptors else None,
        smiles=smiles,
    )


def _cip_labels(molecule: Any) -> np.ndarray:  # [atoms, 1]
    rdkit("Chem.rdCIPLabeler").AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    labels = (atom.HasProp("_CIPCode") and atom.GetProp("_CIPCode") for atom in atoms)
    return np.array([[_CIP_LABELS.get(label, 0)] for label in labels], np.int8)


def _with_canonical_tags(molecule: Any) -> Any:
    """The atoms keep their numbers."""
    chem = rdkit()
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
    canonical = _parse(chem.MolToSmiles(molecule))
    order = list(molecule.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"])
    return chem.RenumberAtoms(canonical, np.argsort(order).tolist())


def _descriptors(molecule: Any) -> np.ndarray:
    measures = rdkit("Chem.rdMolDescriptors")
    values = [getattr(measures, name)(molecule) for name in _DESCRIPTORS]
    return np.array([*measures.CalcCrippenDescriptors(molecule), *values], np.float32)
