"""The subjects of structural formulas."""

from collections.abc import Iterator

import drawings
import rdkit
from answers import MODEL_WRITTEN, parse_fact, read_facts
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula
from records import Subject


def subjects() -> Iterator[Subject]:
    for name, entry in read_facts("molecules").items():
        structure = Chem.MolFromSmiles(entry["smiles"])
        if not Chem.MolToInchiKey(structure).startswith(entry["inchikey"]):
            raise SystemExit(f"facts/molecules.yaml: the structure of {name} does not give its InChIKey.")
        facts = [parse_fact("name", "What is the common name of this compound?", entry["name"], MODEL_WRITTEN)]
        if entry.get("formula", True):
            question = "What is the molecular formula of this compound?"
            source = f"computed by rdkit {rdkit.__version__} (PyPI)"
            facts.append(parse_fact("formula", question, CalcMolFormula(structure), source))
        yield Subject(name, name, "molecules", [drawings.molecule(entry["smiles"])], facts)
