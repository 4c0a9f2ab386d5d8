// Package dag is the contract between a module and the engine that runs it.
//
// A module declares its options in a struct, and turns them into one of a few shapes: [Source], [Map], [Expand],
// [Ask], [Group], [Select], [Whole], [Gate], [Sink] or [Fit]. The engine owns everything else: threads, memory,
// files, requests to models, counting and commits.
//
// Only the engine implements the interfaces that it hands to a module, such as [Planner] and [Batch], and a later
// release may add methods to them.
//
// Every function in a shape must keep three rules. The engine cannot check them, and a broken one shows as output
// that differs from run to run.
//
//   - It is pure. Its result depends on its arguments and the step's options alone: not on the clock, and not on
//     where one batch ends and the next begins. The engine stores results and uses them again.
//   - It is safe to call from many goroutines at once.
//   - It changes nothing that it was handed.
//
// Arrow data belongs to the garbage collector. Build it with memory.DefaultAllocator; nothing needs a Release.
//
// The interfaces here are implemented by the engine alone, and may gain methods. The structs may gain fields, so
// fill them by name.
package dag
