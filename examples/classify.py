"""Says what a photograph shows, with ResNet-50.

    python classify.py photo.jpg

It needs: pip install torch transformers pillow
"""

import sys

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import ResNetForImageClassification

import postfuse

SIZE = 224
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

if len(sys.argv) != 2:
    sys.exit(__doc__)
photo = ImageOps.exif_transpose(Image.open(sys.argv[1])).convert("RGB")
pixels = (np.asarray(ImageOps.fit(photo, (SIZE, SIZE))) / 255 - MEAN) / DEVIATION
batch = pixels.transpose(2, 0, 1)[None].astype(np.float32)

resnet = ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
model = postfuse.compile(torch.export.export(resnet, (torch.zeros(batch.shape),)))

(logits,) = model(batch)
chances = np.exp(logits - logits.max())
for label in np.argsort(-logits)[:3]:
    print(f"{chances[label] / chances.sum():6.1%}  {resnet.config.id2label[label]}")
