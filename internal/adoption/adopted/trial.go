package adopted

// TrialVariable is the environment variable in which a command of an experiment's arm finds that arm's assets: the
// [Candidate.Ref] of each, with commas between them. `recall` and `mcp` serve those as if they were adopted.
const TrialVariable = "ROWMILL_TRIAL_ASSETS"
