"""A Hugging Face model as the source of a featuriser, a word table or a whole encoder."""

from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from relpipe.errors import UserError
from relpipe.models.batch import RESERVED_TOKENS
from relpipe.models.featuriser import SubwordFeaturiser
from relpipe.models.hub import pinned
from relpipe.models.presets import Settings
from relpipe.models.transformer import without_ends
from relpipe.progress import Progress
from relpipe.training.word_table import scale_to_typical_length, whitened


class Pretrained:
    def __init__(self, source: str, progress: Progress) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            name, commit = pinned(source)
            if commit and not try_to_load_from_cache(name, "model.safetensors", revision=commit):
                progress.note(f"Downloading {source} from Hugging Face, once")
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, revision=commit, trust_remote_code=False
            )
            self.encoder = transformers.AutoModel.from_pretrained(
                name,
                revision=commit,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
            )
        except Exception as error:  # The hub's client has no one class of error.
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"{source} is neither a file nor a Hugging Face model: {cause}"
            ) from None
        self.origin = commit and f"{name}@{commit}"
        self.table = self.encoder.get_input_embeddings().weight.detach()
        self.scale = scale_to_typical_length(self.table.numpy())

    def featuriser(self) -> SubwordFeaturiser:
        definition = np.frombuffer(self.tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
        return SubwordFeaturiser(np.arange(len(RESERVED_TOKENS) + len(self.table)), definition)

    def words(self, settings: Settings) -> torch.Tensor:
        """Return the word table. Unknown words and hidden names start as the mask token."""
        masks = self.table[[self.tokenizer.mask_token_id or 0] * len(RESERVED_TOKENS)]
        words = torch.cat([masks, self.table])
        if settings.whiten_vectors and not settings.transformer:
            return torch.from_numpy(whitened(words.numpy()))
        return words * self.scale

    def settings(self, given: Settings) -> dict[str, Any]:
        config = self.encoder.config.to_diff_dict() | given.transformer_config
        return {"tokens": "subwords", "transformer_config": config if given.transformer else {}}

    def copy_into(self, transformer: Any) -> None:
        opening, closing = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        if opening is None or closing is None:
            raise UserError(
                "model.pretrained must be an encoder like BERT, with start and end tokens"
            )
        # Punctuation that the model knows works better as a marker than a new token does.
        head, tail = (self.tokenizer.encode(mark, add_special_tokens=False)[-1] for mark in "@#")
        marks = self.table[[opening, closing, head, head, tail, tail]]
        transformer.table_scale.fill_(self.scale)
        weights = without_ends(self.encoder).state_dict() | {"marks": marks}
        # A smaller `num_hidden_layers` in the settings keeps only the first layers.
        transformer.pretrained.load_state_dict(
            {name: weights[name] for name in transformer.pretrained.state_dict()}
        )
