"""Finds the sentence that best answers a question, with all-MiniLM-L6-v2.

It needs: pip install huggingface_hub 'tokenizers<1'
"""

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import postfuse

repo = "Xenova/all-MiniLM-L6-v2"
model = postfuse.compile(hf_hub_download(repo, "onnx/model.onnx"))
tokenizer = Tokenizer.from_pretrained(repo)
tokenizer.enable_padding()

texts = ["How do I bake bread?", "Knead the dough, then let it rise.", "Stocks fell."]
batch = tokenizer.encode_batch(texts)
ids = np.array([text.ids for text in batch])
mask = np.array([text.attention_mask for text in batch])

tokens = model(input_ids=ids, attention_mask=mask, token_type_ids=0 * ids)
embeddings = (tokens * mask[..., None]).sum(axis=1)
embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
for text, cosine in zip(texts, embeddings @ embeddings[0], strict=True):
    print(f"{cosine:5.2f}  {text}")
