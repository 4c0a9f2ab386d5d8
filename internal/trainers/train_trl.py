"""Trains a model in TRL on the stored rollouts and advantages of a Rowmill export.

    python train_trl.py --config trl.yaml --model_name_or_path MODEL --output_dir OUT

TRL's GRPO samples replies and works out advantages itself. This trainer keeps its loss, and hands it stored rows
instead. It overrides private methods, and is tested with TRL 1.20.
"""

from typing import Any

import datasets
import torch
import transformers
import trl

Row = dict[str, Any]


def _never_called(**_: Any) -> list[float]:
    raise AssertionError("stored rollouts are not scored again")


class StoredAdvantageTrainer(trl.GRPOTrainer):  # type: ignore[misc]
    """A GRPOTrainer whose datasets are `rl` exports with `format: tokens` and advantages.

    The ratio that the loss clips is taken against a row's `rollout_log_probs`. In a row without them it is 1, so
    nothing is clipped, and nothing corrects for another policy having written the row.
    """

    def __init__(self, model: Any, args: Any, **more: Any) -> None:
        for unsupported in ("use_vllm", "use_liger_kernel", "mask_truncated_completions"):
            if getattr(args, unsupported, False):
                raise ValueError(f"{unsupported} does not work with stored rollouts")

        if args.beta != 0 or args.num_iterations != 1 or args.steps_per_generation != args.gradient_accumulation_steps:
            raise ValueError("stored rollouts need beta 0, num_iterations 1 and the default steps_per_generation")

        args.remove_unused_columns = False
        super().__init__(model, _never_called, args=args, **more)

    # GRPO would repeat each row once for every reply that it samples.
    get_train_dataloader = transformers.Trainer.get_train_dataloader
    get_eval_dataloader = transformers.Trainer.get_eval_dataloader
    _get_train_sampler = transformers.Trainer._get_train_sampler
    _get_eval_sampler = transformers.Trainer._get_eval_sampler

    def get_batch_samples(self, *args: Any, **more: Any) -> tuple[list[list[Row]], Any]:
        """Counts the sampled tokens of all the batches that make one update."""
        batches, items = super().get_batch_samples(*args, **more)
        self._update_tokens = self._count([row for rows in batches for row in rows])
        self._update_batches = len(batches)
        return batches, items

    def _count(self, rows: list[Row]) -> Any:
        sampled = torch.tensor(sum(sum(row["response_mask"]) for row in rows), device=self.accelerator.device)
        return self.accelerator.gather(sampled).sum()

    def _prepare_inputs(self, rows: list[Row]) -> Row:
        def padded(values: list[Any], dtype: Any, side: str = "right") -> Any:
            tensors = [torch.tensor(value, dtype=dtype) for value in values]
            batch = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_side=side)
            return batch.to(self.accelerator.device)

        prompts, responses = [row["prompt_ids"] for row in rows], [row["response_ids"] for row in rows]
        inputs = {
            "prompt_ids": padded(prompts, torch.long, "left"),
            "prompt_mask": padded([[1] * len(ids) for ids in prompts], torch.long, "left"),
            "completion_ids": padded(responses, torch.long),
            "completion_mask": padded([[1] * len(ids) for ids in responses], torch.long),
            "tool_mask": padded([row["response_mask"] for row in rows], torch.long),
            "advantages": padded([row["advantages"] for row in rows], torch.float32),
        }

        if self.model.training:
            # TRL takes this for the count of a full update, and scales it down for a short last one.
            inputs["num_items_in_batch"] = self._update_tokens * self.args.steps_per_generation / self._update_batches
        else:
            inputs["num_items_in_batch"] = self._count(rows)

        if any(row["rollout_log_probs"] for row in rows):
            unknown = [[torch.nan] * len(ids) for ids in responses]
            recorded = [row["rollout_log_probs"] or nans for row, nans in zip(rows, unknown, strict=True)]
            inputs["old_per_token_logps"] = padded(recorded, torch.float32)

        return inputs

    def _compute_loss(self, model: Any, inputs: Row) -> Any:
        self._recorded = inputs.get("old_per_token_logps"), inputs["tool_mask"]
        return super()._compute_loss(model, inputs)

    def _get_per_token_logps_and_entropies(self, *args: Any, **more: Any) -> Any:
        """Where no log-prob was recorded, lets the model's own stand in, before the loss reads it."""
        found = super()._get_per_token_logps_and_entropies(*args, **more)

        recorded, sampled = self._recorded
        if recorded is not None:
            recorded.copy_(torch.where(recorded.isnan() | (sampled == 0), found[0].detach(), recorded))

        return found


def main() -> None:
    parser = trl.TrlParser((trl.ScriptArguments, trl.GRPOConfig, trl.ModelConfig))
    script, config, model = parser.parse_args_and_config()
    splits = datasets.load_dataset(script.dataset_name)

    config.model_init_kwargs = {"revision": model.model_revision, "dtype": model.dtype} | (
        config.model_init_kwargs or {}
    )
    trainer = StoredAdvantageTrainer(
        model.model_name_or_path,
        config,
        train_dataset=splits[script.dataset_train_split],
        eval_dataset=splits[script.dataset_test_split] if config.eval_strategy != "no" else None,
        peft_config=trl.get_peft_config(model),
    )
    trainer.train()
    trainer.save_model(config.output_dir)


if __name__ == "__main__":
    main()
