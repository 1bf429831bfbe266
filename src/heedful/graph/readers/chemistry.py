"""SMILES to graphs, with the Open Graph Benchmark's features of atoms and bonds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from heedful.files.errors import HeedfulError, import_extra
from heedful.files.pool import Pool
from heedful.graph.graphs import Graph

MAX_SMILES = 10_000
_CHUNK, _IN_PROCESS, _SECONDS_A_CHUNK = 200, 5000, 120
_HYBRIDS = {"SP": 0, "SP2": 1, "SP3": 2, "SP3D": 3, "SP3D2": 4}
_BONDS = {1: 0, 2: 1, 3: 2, 12: 3}  # single, double, triple, aromatic
_DESCRIPTORS = (
    *("CalcExactMolWt", "CalcTPSA", "CalcNumHBD", "CalcNumHBA", "CalcNumRotatableBonds"),
    *("CalcNumRings", "CalcNumAromaticRings", "CalcNumHeteroatoms", "CalcFractionCSP3"),
)


def rdkit(module: str = "Chem") -> Any:
    return import_extra(f"rdkit.{module}", "chem", "reading SMILES")


def molecules(
    smiles: Sequence[str], descriptors: bool, jobs: int | None
) -> list[Graph | HeedfulError]:
    rdkit()
    convert = partial(_convert, descriptors=descriptors)
    if len(smiles) <= _IN_PROCESS or jobs == 1:
        return convert(smiles)
    chunks = (smiles[start : start + _CHUNK] for start in range(0, len(smiles), _CHUNK))
    with Pool(convert, chunks, seconds=lambda _: _SECONDS_A_CHUNK, jobs=jobs) as pool:
        return [
            one
            for chunk, found in pool
            for one in ([found] * len(chunk) if isinstance(found, HeedfulError) else found)
        ]


def scaffold_of(smiles: str) -> str:
    """Bemis and Murcko's, with chirality."""
    with rdkit("rdBase").BlockLogs():
        scaffolds = rdkit("Chem.Scaffolds.MurckoScaffold")
        return scaffolds.MurckoScaffoldSmiles(smiles=smiles, includeChirality=True)


def sketch(smiles: str) -> tuple[np.ndarray, list[str]]:
    """Each atom's place on paper, and its symbol."""
    with rdkit("rdBase").BlockLogs():
        molecule = _parse(smiles)
    rdkit("Chem.rdDepictor").Compute2DCoords(molecule)
    symbols = [atom.GetSymbol() for atom in molecule.GetAtoms()]
    return molecule.GetConformer().GetPositions()[:, :2] * (1, -1), symbols


def _convert(smiles: Sequence[str], descriptors: bool) -> list[Graph | HeedfulError]:
    found: list[Graph | HeedfulError] = []
    with rdkit("rdBase").BlockLogs():
        for one in smiles:
            try:
                found.append(_graph(one, descriptors))
            except HeedfulError as error:
                found.append(error)
    return found


def _parse(smiles: str) -> Any:
    if not smiles or len(smiles) > MAX_SMILES:
        raise HeedfulError(
            f"longer than {MAX_SMILES:,} characters" if smiles else "there is no SMILES"
        )
    chem, options = rdkit(), rdkit().SmilesParserParams()
    options.parseName = False  # or "CC O" would be ethane
    # RDKit drops other characters at either end in silence.
    if smiles.isascii() and (molecule := chem.MolFromSmiles(smiles, options)) is not None:
        return molecule
    options.sanitize = False
    raw = chem.MolFromSmiles(smiles, options) if smiles.isascii() else None
    problems = [] if raw is None else chem.DetectChemistryProblems(raw)
    cause = f": {problems[0].Message()}" if problems else ""
    raise HeedfulError(f"{smiles!r:.80} is not valid SMILES{cause}")


def _graph(smiles: str, descriptors: bool) -> Graph:
    molecule = _parse(smiles)
    if not (count := molecule.GetNumAtoms()):
        raise HeedfulError("there is no atom")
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
        {"x": np.array(atoms, np.int16)},
        {"edge_attr": table[:, 2:]} if bonds else {},
        _descriptors(molecule) if descriptors else None,
        smiles=smiles,
    )


def _descriptors(molecule: Any) -> np.ndarray:
    measures = rdkit("Chem.rdMolDescriptors")
    values = [getattr(measures, name)(molecule) for name in _DESCRIPTORS]
    return np.array([*measures.CalcCrippenDescriptors(molecule), *values], np.float32)
