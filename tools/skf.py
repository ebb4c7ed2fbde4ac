"""Stratified folds: skf.py --path DATA [--n_split 5] [--out folds]. Other flags go to `ppsuite data folds`."""

import argparse
import sys

import checkout

if __name__ == "__main__":
    checkout.use_environment()
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--path", required=True, help="the labels: a COCO file, or any data set's folder")
    options, sys.argv[1:] = parser.parse_known_args()
    checkout.run("data", "folds", options.path)
