/*
 * Shows the library the nodes, and the settings that decide an allocation. Every caller of a job_submit plugin
 * holds at least the read locks on nodes and partitions, so many calls may be here at once, but no writer.
 */

#include <string.h>
#include <time.h>

#include "adapter.h"

#if !SINCE(24, 5)
#define CONF_FLAG_ASRU CTL_CONF_ASRU
#endif

/* The library knows the bits of SelectTypeParameters by their numbers. */
#if SINCE(25, 11)
#define PARAMETER(name) SELECT_##name
#else
#define PARAMETER(name) CR_##name
#endif
_Static_assert(PARAMETER(CPU) == 0x1 && PARAMETER(SOCKET) == 0x2 && PARAMETER(CORE) == 0x4 &&
	       PARAMETER(MEMORY) == 0x10 && PARAMETER(ONE_TASK_PER_CORE) == 0x100 && PARAMETER(PACK_NODES) == 0x200 &&
	       PARAMETER(CORE_DEFAULT_DIST_BLOCK) == 0x1000 && PARAMETER(LLN) == 0x4000,
	       "this Slurm numbers SelectTypeParameters in another way");

/* The most words of a digest that each call may pay for: those of some 250 NodeName lines. */
#define MOST_WORDS 4096
/* How often, in seconds, a digest takes in each node's own record. */
#define EACH_NODE_EVERY 60

struct digest {
	uint64_t sum;
	uint64_t words;
};

/* A digest, and the time for which it stands. Calls that race store the same one. */
struct kept {
	uint64_t sum;
	uint64_t key;
};

struct node_visitor {
	const node_record_t *node;
	const char **partitions;
	uint32_t count;
};

static int64_t size(uint64_t number)
{
	return number >= NO_VAL64 ? JW_UNLIMITED : (int64_t) (number & ~MEM_PER_CPU);
}

static int64_t count(uint32_t number)
{
	return number >= NO_VAL ? JW_UNLIMITED : number;
}

static int64_t per_cpu(uint64_t memory)
{
	return memory & MEM_PER_CPU ? size(memory) : JW_UNLIMITED;
}

static int64_t per_node(uint64_t memory)
{
	return memory && !(memory & MEM_PER_CPU) ? size(memory) : JW_UNLIMITED;
}

static int copy_job_default(void *item, void *to)
{
	const job_defaults_t *setting = item;
	struct jw_sizes *sizes = to;

	if (setting->type == JOB_DEF_CPU_PER_GPU)
		sizes->def_cpu_per_gpu = size(setting->value);
	else if (setting->type == JOB_DEF_MEM_PER_GPU)
		sizes->def_mem_per_gpu = size(setting->value);
	return 0;
}

static struct jw_sizes read_sizes(uint64_t def_mem, uint64_t max_mem, void *job_defaults, uint16_t parameters)
{
	struct jw_sizes sizes = {
		.def_mem_per_cpu = per_cpu(def_mem),
		.def_mem_per_node = per_node(def_mem),
		.def_mem_per_gpu = JW_UNLIMITED,
		.def_cpu_per_gpu = JW_UNLIMITED,
		.max_mem_per_cpu = per_cpu(max_mem),
		.max_mem_per_node = per_node(max_mem),
		.parameters = parameters,
	};

	if (job_defaults)
		list_for_each_ro(job_defaults, copy_job_default, &sizes);
	return sizes;
}

static uint32_t over_subscribe(uint16_t max_share)
{
	if (!(max_share & ~SHARED_FORCE))
		return JW_SHARE_EXCLUSIVE;
	if (max_share & SHARED_FORCE)
		return JW_SHARE_FORCE;
	return max_share == 1 ? JW_SHARE_NO : JW_SHARE_YES;
}

void copy_partition_settings(struct jw_partition *to, const part_record_t *partition)
{
	to->alternate = partition->alternate;
	to->min_nodes = count(partition->min_nodes);
	to->max_nodes = count(partition->max_nodes);
	to->max_cpus_per_node = count(partition->max_cpus_per_node);
#if SINCE(23, 2)
	to->max_cpus_per_socket = count(partition->max_cpus_per_socket);
#else
	to->max_cpus_per_socket = JW_UNLIMITED;
#endif
	to->sizes = read_sizes(partition->def_mem_per_cpu, partition->max_mem_per_cpu, partition->job_defaults_list,
			       partition->cr_type);
	to->over_subscribe = over_subscribe(partition->max_share);
	to->closed = !(partition->state_up & PARTITION_SUBMIT);
}

void visit_select(jw_visit visit, void *sink)
{
	visit(sink, &(struct jw_select) {
		.plugin = slurm_conf.select_type,
		.sizes = read_sizes(slurm_conf.def_mem_per_cpu, slurm_conf.max_mem_per_cpu,
				    slurm_conf.job_defaults_list, slurm_conf.select_type_param),
		.allow_spec_resources_usage = slurm_conf.conf_flags & CONF_FLAG_ASRU,
	});
}

static const char *gres_of(const node_record_t *node)
{
	return node->gres ? node->gres : node->config_ptr->gres;
}

static int add_partition(void *item, void *to)
{
	const part_record_t *partition = item;
	struct node_visitor *visitor = to;
	bitstr_t *nodes = partition->node_bitmap;

	if (nodes && visitor->node->index < bit_size(nodes) && bit_test(nodes, visitor->node->index))
		visitor->partitions[visitor->count++] = partition->name;
	return 0;
}

/* The sizes are those that were configured, which are what Slurm schedules by and scontrol shows. */
void visit_nodes(jw_visit visit, void *sink)
{
	if (!part_list)
		return;

	const char **partitions = xcalloc(list_count(part_list) + 1, sizeof(*partitions));
	node_record_t *node;

	for (int index = 0; (node = next_node(&index)); index++) {
		const config_record_t *config = node->config_ptr;
		struct node_visitor visitor = {.node = node, .partitions = partitions};

		list_for_each_ro(part_list, add_partition, &visitor);
		visit(sink, &(struct jw_node) {
			.name = node->name,
			.features = node->features,
			.gres = gres_of(node),
			.partitions = partitions,
			.memory = config->real_memory - node->mem_spec_limit,
			.partition_count = visitor.count,
			.cpus = config->cpus,
			.usable_cpus = node->cpus_efctv,
			.sockets = config->tot_sockets,
			.cores_per_socket = config->cores,
			.threads_per_core = config->threads,
		});
	}
	xfree(partitions);
}

static void mix(struct digest *digest, uint64_t word)
{
	uint64_t product = (digest->sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);

	digest->sum = (product << 29 | product >> 35) + 1;
	digest->words++;
}

static void mix_text(struct digest *digest, const char *text)
{
	size_t left = text ? strlen(text) : 0;
	uint64_t word;

	mix(digest, left);
	for (; left >= sizeof(word); left -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		mix(digest, word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (unsigned char) *text++;
	mix(digest, word);
}

static int mix_config(void *item, void *digest)
{
	const config_record_t *config = item;

	mix_text(digest, config->nodes);
	mix_text(digest, config->feature);
	mix_text(digest, config->gres);
	mix_text(digest, config->cpu_spec_list);
	mix(digest, (uint64_t) config->cpus << 48 | (uint64_t) config->tot_sockets << 32 |
		    (uint64_t) config->cores << 16 | config->threads);
	mix(digest, config->core_spec_cnt);
	mix(digest, config->real_memory);
	mix(digest, config->mem_spec_limit);
	return 0;
}

static int mix_partition(void *item, void *digest)
{
	const part_record_t *partition = item;

	mix_text(digest, partition->name);
	mix_text(digest, partition->nodes);
	mix(digest, partition->total_nodes);
	return 0;
}

static bool recall(const struct kept *kept, uint64_t key, uint64_t *sum)
{
	if (__atomic_load_n(&kept->key, __ATOMIC_ACQUIRE) != key)
		return false;
	*sum = __atomic_load_n(&kept->sum, __ATOMIC_RELAXED);
	return true;
}

static void keep(struct kept *kept, uint64_t key, uint64_t sum)
{
	__atomic_store_n(&kept->sum, sum, __ATOMIC_RELAXED);
	__atomic_store_n(&kept->key, key, __ATOMIC_RELEASE);
}

/*
 * Slurm keeps one configuration record for each set of nodes that were configured alike, and alters or splits it
 * when a node is updated, created or deleted, or registers with other features or sockets. Where a site has very
 * many records, their digest stands for the rest of the second, unless their number or a partition changes.
 */
static uint64_t digest_configuration(time_t now)
{
	static struct kept kept;
	struct digest key = {0}, digest = {0};

	mix(&key, now);
	mix(&key, last_part_update);
	mix(&key, list_count(config_list));
	if (recall(&kept, key.sum, &digest.sum))
		return digest.sum;
	list_for_each_ro(config_list, mix_config, &digest);
	list_for_each_ro(part_list, mix_partition, &digest);
	if (digest.words > MOST_WORDS)
		keep(&kept, key.sum, digest.sum);
	return digest.sum;
}

/* A node whose own files disagree with the controller's may register with resources that no record shows. */
static uint64_t digest_each_node(time_t now)
{
	static struct kept kept;
	uint64_t key = now / EACH_NODE_EVERY + 1;
	struct digest digest = {0};
	node_record_t *node;

	if (recall(&kept, key, &digest.sum))
		return digest.sum;
	for (int index = 0; (node = next_node(&index)); index++) {
		mix_text(&digest, gres_of(node));
		mix_text(&digest, node->features);
	}
	keep(&kept, key, digest.sum);
	return digest.sum;
}

/* last_node_update is of no use here: every job that starts or ends moves it. */
uint64_t digest_nodes(void)
{
	time_t now = time(NULL);

	return config_list && part_list ? digest_configuration(now) ^ digest_each_node(now) : 0;
}
