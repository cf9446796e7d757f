/* What `jobweir doctor` reads from the adapter's file, since only slurmctld can load it. */

#include "jobweir.h"

const uint32_t jobweir_adapter_abi = JW_ABI;
const char jobweir_adapter_library[] = {
#include "library_path.def"
};
