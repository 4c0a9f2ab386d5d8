package records

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// setAside reports whether a name is hidden, or marked as not part of the data, as Spark and Hive mark theirs.
// A partition folder such as _day=1 is part of it.
func setAside(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// asksForHidden reports whether a pattern spells out a leading dot or underscore, and so asks for such files.
func asksForHidden(pattern string) bool {
	return slices.ContainsFunc(strings.Split(pattern, "/"), setAside)
}

// neverData reports whether a name is that of something that is often kept beside data, and holds none.
func neverData(name string) bool {
	name = strings.ToLower(name)

	return slices.ContainsFunc(besideData, func(pattern string) bool {
		prefix, suffix, wild := strings.Cut(pattern, "*")

		return name == pattern || wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
	})
}

var besideData = []string{
	"*.md", "readme", "readme.txt", "readme.rst", "license", "license.txt", "notice", "citation.cff",
	".git*", ".cache", ".huggingface", ".ipynb_checkpoints", "__pycache__", ".keep",
	".ds_store", "._*", "__macosx", "thumbs.db", "desktop.ini",
	"_success", "_metadata", "_common_metadata", "_started_*", "_committed_*", "*.crc", "*.sha256", "*.md5",
	datasetInfo, "dataset_infos.json", "dataset_dict.json",
}

// datasetInfo marks the folder of a dataset that Hugging Face's datasets have saved.
const datasetInfo = "dataset_info.json"

// besideShards reports whether a name is one that such a folder has for what is no part of the dataset: its state, or
// the cached result of a map or a filter.
func besideShards(name string) (state, cache bool) {
	name = path.Base(name)

	return name == "state.json", strings.HasPrefix(name, "cache-") && strings.HasSuffix(name, ".arrow")
}

// passOverBesideShards reports whether a local file is one of those, and notes it.
func (f *finder) passOverBesideShards(m match) bool {
	if state, cache := besideShards(m.name); !state && !cache {
		return false
	}

	_, err := os.Stat(filepath.Join(filepath.Dir(m.place), datasetInfo))
	if err == nil {
		f.noteBesideShards(m.name)
	}

	return err == nil
}

// suffix returns a name's extension in lower case, looking past that of a compression.
func suffix(name string) string {
	name = strings.ToLower(name)
	if last := path.Ext(name); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, last) {
		name = strings.TrimSuffix(name, last)
	}

	return path.Ext(name)
}

// promisesJSON reports whether a name says that the file is JSON.
func promisesJSON(name string) bool {
	return slices.Contains([]string{".json", ".jsonl", ".ndjson"}, suffix(name))
}

// promisesRows reports whether a name says that the file is delimited text.
func promisesRows(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".tab", ".psv"}, suffix(name))
}

// promisesData reports whether a name says that the file is in one of the formats that can be read.
func promisesData(name string) bool {
	return promisesJSON(name) || promisesRows(name) ||
		slices.Contains([]string{".parquet", ".arrow", ".arrows", ".feather"}, suffix(name))
}

// mayHoldRows reports whether a file that only lay in a folder is to be tried as delimited text. Source code and logs
// have commas too.
func mayHoldRows(name string) bool {
	return promisesRows(name) || slices.Contains([]string{"", ".txt", ".dat"}, suffix(name))
}

// isLake reports whether a folder is a lake. The default one lies in the working directory, where a run that read
// it would take in the output of the run before.
func isLake(folder string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))

		return err == nil
	}

	return has("lake.json") && has("log")
}

// inLake reports whether a match below a base is a lake or in one, and notes the lake.
func (f *finder) inLake(base, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if isLake(filepath.Join(base, name)) {
			f.PassedOver = append(f.PassedOver, printable(name))

			return true
		}
	}

	return false
}

// passOver reports whether any part of a path is to be left out.
func (f *finder) passOver(name string) bool {
	if parent := path.Dir(name); parent != "." && f.passOver(parent) {
		return true
	}

	return f.passOverLast(name)
}

// passOverLast reports whether the last part of a path is to be left out, and notes it if it might hold data.
func (f *finder) passOverLast(name string) bool {
	last := path.Base(name)
	if neverData(last) {
		return true
	}

	if setAside(last) {
		f.PassedOver = append(f.PassedOver, printable(name))
	}

	return setAside(last)
}

// noteBesideShards notes a file that is left out of a saved dataset, if it holds rows.
func (f *finder) noteBesideShards(name string) {
	if _, cache := besideShards(name); cache {
		f.PassedOver = append(f.PassedOver, printable(name))
	}
}
