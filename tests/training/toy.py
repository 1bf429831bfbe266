"""A small task with dropout and examples of very unequal length."""

import signal
import sys
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from heedful.nn.config import TransformerConfig
from heedful.nn.stacks import Encoder
from heedful.training.loop import Run, Schedule


class Toy:
    fingerprint = "toy"

    def __init__(self, dropout=0.2):
        torch.manual_seed(1)
        config = TransformerConfig(width=8, heads=2, hidden=12, encoder_layers=1, dropout=dropout)
        self.model = nn.ModuleList([nn.Embedding(9, 8), Encoder(config), nn.Linear(8, 9)])
        self.lengths = torch.randint(1, 20, (40,)).tolist()
        self.examples = [torch.randint(1, 9, (length,)) for length in self.lengths]

    def loss(self, examples):
        embedding, encoder, head = self.model
        tokens = nn.utils.rnn.pad_sequence([self.examples[i] for i in examples], batch_first=True)
        logits = head(encoder(embedding(tokens), tokens > 0))
        loss = nn.functional.cross_entropy(logits.mT, tokens, ignore_index=0, reduction="sum")
        return loss, int((tokens > 0).sum())

    def validate(self):
        return {"score": -self.loss(range(5))[0].item()}


SCHEDULE = Schedule(steps=20, batch_tokens=40, accumulate=2, learning_rate=0.02, validations=4)


def train(folder, interrupt_at=None):
    """Start or resume, and leave the weights in the folder."""

    def watch(done, figures):
        if figures["step"] == interrupt_at:
            signal.raise_signal(signal.SIGINT)

    task = Toy()
    Run(task, SCHEDULE, folder, resume=True).train(watch)
    safetensors.torch.save_file(task.model.state_dict(), folder / "weights")


if __name__ == "__main__":
    train(Path(sys.argv[1]))
