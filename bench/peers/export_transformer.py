"""export_transformer.py MODEL FOLDER: the plain ONNX export that transformers are compared against."""

import sys

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

name, folder = sys.argv[1:]
model = AutoModelForSequenceClassification.from_pretrained(name).eval()
tokenizer = AutoTokenizer.from_pretrained(name)
tokenizer.save_pretrained(folder)
model.config.save_pretrained(folder)

example = tokenizer(["one two three", "one"], padding=True, return_tensors="pt")
names = ["input_ids", "attention_mask"]
torch.onnx.export(
    model,
    tuple(example[each] for each in names),
    f"{folder}/model.onnx",
    input_names=names,
    output_names=["logits"],
    dynamic_axes={"logits": {0: "batch"}, **{each: {0: "batch", 1: "length"} for each in names}},
    opset_version=17,
    dynamo=False,
)
