package trainers_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/rowmill/rowmill/internal/trainers"
)

func export(format string, splits ...string) trainers.Dataset {
	return trainers.Dataset{Name: "d", About: map[string]string{"format": format}, Splits: splits}
}

// setting returns the JSON at a path in a file of YAML or JSON.
func setting(t *testing.T, file []byte, path string) string {
	t.Helper()

	var parsed any
	if err := yaml.Unmarshal(file, &parsed); err != nil {
		t.Fatal(err)
	}

	text, err := json.Marshal(parsed)
	if err != nil {
		t.Fatal(err)
	}

	return gjson.GetBytes(text, path).Raw
}

func TestSettingsKeepTheMaskAndCutNothing(t *testing.T) {
	tokens, text := export("sft/tokens", "train", "validation"), export("sft/sharegpt", "holdout", "train")
	tokens.Longest, tokens.Arrow, text.LongestBytes = 5000, true, 3000

	dev := export("sft/tokens", "dev", "train")
	dev.Arrow = true

	turns := func(format string) trainers.Dataset {
		d := export(format, "train")
		d.About["cut_at"] = "turn"

		return d
	}

	for _, c := range []struct {
		dataset          trainers.Dataset
		file, path, want string
	}{
		{tokens, "trl.yaml", "[max_length,dataset_test_split,assistant_only_loss]", `[5000,"validation"]`},
		{tokens, "axolotl.yaml", "[sequence_len,datasets.0.type,test_datasets.0.split]", `[5000,null,"validation"]`},
		{tokens, "llamafactory.yaml", "[cutoff_len,tokenized_path]", `[5000,"arrow"]`},
		{dev, "llamafactory.yaml", "[eval_dataset,eval_strategy]", `["d_validation","epoch"]`},
		{text, "llamafactory.yaml", "[cutoff_len,dataset,eval_dataset,mask_history]", `[4024,"d_train"]`},
		{text, "dataset_info.json", "[d_holdout.split,d_train.columns.tools]", `["holdout","tools"]`},
		{turns("sft/sharegpt"), "llamafactory.yaml", "mask_history", "true"},
		{turns("sft/trl"), "trl.yaml", "[completion_only_loss,assistant_only_loss]", "[true]"},
		{export("sft/trl", "train"), "trl.yaml", "[max_length,assistant_only_loss,eval_strategy]", "[null,true]"},
		{export("sft/axolotl", "train"), "axolotl.yaml", "[datasets.0.message_field_training,test_datasets]", `["train"]`},
		{export("sft/swift", "train", "validation"), "swift.yaml", "[val_dataset,strict]", `["d_validation",true]`},
		{export("sft/swift", "train", "validation"), "swift_datasets.json", "1.split", `["validation"]`},
		{export("preference/dpo", "train"), "trl.yaml", "max_length", "null"},
		{export("preference/kto", "train"), "trl.yaml", "max_length", "null"},
		{export("rl/prompts", "train"), "trl.yaml", "remove_unused_columns", "false"},
	} {
		files, _ := trainers.Settings(c.dataset)
		if diff := cmp.Diff(c.want, setting(t, files[c.file], c.path)); diff != "" {
			t.Errorf("%v, %s: -want +got:\n%s", c.dataset.About, c.file, diff)
		}
	}
}

func TestTheCardSaysWhatToRun(t *testing.T) {
	credited := export("rl/tokens", "train")
	credited.About["advantages"] = "per_token"

	for want, dataset := range map[string]trainers.Dataset{
		"| TRL | `python train_trl.py --config": credited,
		"| TRL | `trl kto --config trl.yaml":    export("preference/kto", "train"),
		"pull with `--arrow`":                   export("sft/tokens", "train"),
		"split `train`, which this dataset la":  export("sft/swift", "holdout"),
		"< verl.args":                           export("rl/prompts", "train"),
		"a loader of your own":                  export("rl/tokens", "train"),
		"`weight` 1":                            export("sft/openai", "train"),
	} {
		if _, howTo := trainers.Settings(dataset); !strings.Contains(howTo, want) {
			t.Errorf("%v: %q is not in:\n%s", dataset.About, want, howTo)
		}
	}

	for _, dataset := range []trainers.Dataset{export("", "train"), export("sft/trl")} {
		if files, howTo := trainers.Settings(dataset); len(files) > 0 || howTo != "" {
			t.Errorf("%v has settings", dataset)
		}
	}
}

// The numbers are as datasets 5.2 returns them. interop/test_formats.py tries random ones in the library itself.
func TestNumbersThatTheLoaderChanges(t *testing.T) {
	for value, want := range map[string]bool{
		`{"a":[1,-2.5,2.0,1e3,0.1,"0.3",null]}`:       true,
		`[18446744073709551615,-9223372036854775808]`: true,
		`123456789012345.5`:                           true,
		`{"a":[1,{"b":0.3}],"c":1}`:                   false,
		`0.30`:                                        false,
		`1e-12`:                                       false,
		`0.12345678901`:                               false,
		`-0.0`:                                        false,
		`18446744073709551616`:                        false,
		`-9223372036854775809`:                        false,
		`{"a":`:                                       false,
	} {
		if got := trainers.LoadsExactly(value); got != want {
			t.Errorf("%s: got %t", value, got)
		}
	}
}
