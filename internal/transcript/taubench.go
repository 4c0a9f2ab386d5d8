package transcript

import "cmp"

// tauBench is one trial of a tau-bench task: OpenAI messages under `traj`, beside `task_id`, `trial` and `reward`. A
// trial that crashed has no messages.
func tauBench() format {
	return format{
		name:    "tau-bench (traj)",
		matches: func(r Record) bool { return r["traj"].IsArray() },
		read:    func(t *Transcript) error { return cmp.Or(t.readMessages("traj"), t.readTools("tools")) },
	}
}
