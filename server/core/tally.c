#include "server/core/tally.h"

#define N_PERIODS 6
#define PERIOD_US (10 * G_TIME_SPAN_SECOND)

/* A name's hash chooses its set, and it may have any entry there. */
#define N_SETS 64
#define ENTRIES_PER_SET 8

/* More than hbr_slice_describe () shows, so that it marks a name that was cut. */
#define MAX_NAME_BYTES 208

typedef struct
{
  gint64 number; /* the time, in periods */
  HbrUsage usage;
} Period;

typedef struct
{
  Period periods[N_PERIODS];
  gsize name_length;
  guint8 name[MAX_NAME_BYTES];
} Entry;

typedef struct
{
  guint64 hashes[ENTRIES_PER_SET]; /* apart from the entries, so that a search reads little */
  Entry entries[ENTRIES_PER_SET];
} Set;

struct HbrTally
{
  Set sets[N_SETS];
};

HbrTally *
hbr_tally_new (void)
{
  return g_new0 (HbrTally, 1);
}

static HbrUsage
sum_periods (const Entry *entry, gint64 now_us)
{
  HbrUsage sum = { 0 };

  for (guint i = 0; i < N_PERIODS; i++)
    if (entry->periods[i].number > now_us / PERIOD_US - N_PERIODS)
      hbr_usage_add (&sum, entry->periods[i].usage);
  return sum;
}

static guint
find_quietest (const Set *set, gint64 now_us)
{
  guint64 fewest = G_MAXUINT64;
  guint quietest = 0;

  for (guint i = 0; i < ENTRIES_PER_SET; i++)
    {
      guint64 n_calls = sum_periods (&set->entries[i], now_us).n_calls;

      if (n_calls < fewest)
        {
          fewest = n_calls;
          quietest = i;
        }
    }
  return quietest;
}

static Entry *
get_entry (Set *set, HbrSlice name, guint64 hash, gint64 now_us)
{
  for (guint i = 0; i < ENTRIES_PER_SET; i++)
    if (set->hashes[i] == hash)
      return &set->entries[i];

  guint place = find_quietest (set, now_us);
  Entry *entry = &set->entries[place];

  set->hashes[place] = hash;
  *entry = (Entry){ .name_length = MIN (name.length, MAX_NAME_BYTES) };
  memcpy (entry->name, name.data, entry->name_length);
  return entry;
}

void
hbr_tally_add (HbrTally *tally, HbrSlice name, guint64 hash, HbrUsage usage, gint64 now_us)
{
  gint64 number = now_us / PERIOD_US;
  Entry *entry = get_entry (&tally->sets[hash % N_SETS], name, hash, now_us);
  Period *period = &entry->periods[number % N_PERIODS];

  if (period->number != number)
    *period = (Period){ .number = number };
  hbr_usage_add (&period->usage, usage);
}

void
hbr_tally_foreach (const HbrTally *tally, gint64 now_us, HbrTallyFunc func, gpointer data)
{
  for (guint set = 0; set < N_SETS; set++)
    for (guint i = 0; i < ENTRIES_PER_SET; i++)
      {
        const Entry *entry = &tally->sets[set].entries[i];
        HbrUsage usage = sum_periods (entry, now_us);

        if (usage.n_calls > 0)
          func (hbr_slice (entry->name, entry->name_length), usage, data);
      }
}

gint64
hbr_tally_get_span_us (gint64 now_us)
{
  return (N_PERIODS - 1) * PERIOD_US + now_us % PERIOD_US;
}
