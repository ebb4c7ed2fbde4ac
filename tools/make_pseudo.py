"""Adds confident predictions to a training set. Other flags, such as --images, go to `ppsuite data pseudo`."""

import argparse
import sys

import checkout

if __name__ == "__main__":
    checkout.use_environment()
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--train", required=True, help="the training labels")
    parser.add_argument("--pseudo", required=True, help="predictions: a submission csv, COCO results or JSON lines")
    parser.add_argument("--output", required=True, help="a new label file, or a new folder")
    parser.add_argument("--threshold", default="0.3", help="the least score to keep (default: 0.3)")
    options, sys.argv[1:] = parser.parse_known_args()
    files = [options.train, "--pred", options.pseudo, "--out", options.output]
    checkout.run("data", "pseudo", *files, "--threshold", options.threshold)
