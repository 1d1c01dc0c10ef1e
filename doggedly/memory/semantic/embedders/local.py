"""A small ONNX model on this machine's processor. It loads with the first text."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import storable
from doggedly.settings import Settings

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model.onnx"
_MOST_TOKENS = 256


def model_folder(settings: Settings) -> Path:
    return settings.doggedly_cache_dir / "models" / MODEL


def is_downloaded(settings: Settings) -> bool:
    return all((model_folder(settings) / name).is_file() for name in (_TOKENIZER, _WEIGHTS))


class LocalEmbedder:
    model = MODEL
    paid = False
    batch_size = 32

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    async def prepare(self) -> None:
        if not is_downloaded(self._settings):
            done: Future[None] = Future()
            done.set_running_or_notify_cancel()
            # Not the loop's own threads, for which a worker that is stopping would wait.
            threading.Thread(target=self._download, args=(done,), daemon=True).start()
            await asyncio.wrap_future(done)

    async def embed_facts(self, texts: Sequence[str], run_id: str | None) -> list[bytes]:
        # One by one, which needs no padding and little memory, and can stop at any time.
        return [await asyncio.to_thread(self._embed, text) for text in texts]

    async def embed_query(self, text: str, run_id: str | None) -> bytes:
        return await asyncio.to_thread(self._embed, text)

    async def close(self) -> None:
        self._loaded = None

    def _download(self, done: Future[None]) -> None:
        folder, endpoint = model_folder(self._settings), self._settings.hf_endpoint
        try:
            os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
            from huggingface_hub import hf_hub_download

            for name in (_TOKENIZER, _WEIGHTS):
                hf_hub_download(
                    MODEL,
                    name,
                    revision=_REVISION,
                    local_dir=folder,
                    endpoint=endpoint,
                    token=False,
                )
        except Exception as error:  # noqa: BLE001 - the hub's errors share no other base class
            cause = f"Cannot download {MODEL} from {endpoint} ({type(error).__name__})."
            fix = f"Check the network and that {folder} is writable, or set VOYAGE_API_KEY."
            done.set_exception(DoggedlyError(ErrorKind.UNAVAILABLE, cause, fix))
        else:
            done.set_result(None)

    def _embed(self, text: str) -> bytes:
        import numpy as np

        with self._loading:
            tokenizer, session = self._loaded = self._loaded or self._load()
        ids = np.array([tokenizer.encode(storable(text)).ids], np.int64)
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).astype("<f4").tobytes())

    def _load(self) -> tuple[Any, Any]:
        folder = model_folder(self._settings)
        if not is_downloaded(self._settings):
            cause = f"The embedding model {MODEL} is not downloaded yet."
            raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, "A running worker downloads it.")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=_MOST_TOKENS), None
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            options.enable_cpu_mem_arena = False
            session = onnxruntime.InferenceSession(
                str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
            )
            return tokenizer.compile(), session
        except Exception as error:  # noqa: BLE001 - nor do those of onnxruntime
            raise DoggedlyError(
                ErrorKind.UNREADABLE,
                f"Cannot load {MODEL}: {str(error)[:160].rstrip('.')}.",
                f"Delete {folder}, and it is downloaded again.",
            ) from None
