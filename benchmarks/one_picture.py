"""Seconds from a JPEG of 640 x 640 to a model's result, once it is loaded: python one_picture.py MODEL PICTURE"""

import io
import json
import statistics
import sys
import timeit

from PIL import Image

import ppsuite

model, file = ppsuite.load(sys.argv[1]), io.BytesIO()
Image.open(sys.argv[2]).resize((640, 640)).save(file, "JPEG")
times = timeit.repeat(lambda: model(file.getvalue()), number=1, repeat=12)
print(json.dumps({"seconds": statistics.median(times[1:])}))
