// Every pass, for docs/passes.md.

include "Import/Passes.td"
include "Canonicalize/Passes.td"
include "Merge/Passes.td"
include "Layouts/Passes.td"
include "Winograd/Passes.td"
include "Fuse/Passes.td"
include "Lower/Passes.td"
include "ToLinalg/Passes.td"
include "ToSPIRV/Passes.td"
include "ToRuntimeCalls/Passes.td"
