#include "bridge/locate/cache.h"

/* One tree for all tables, ordered by table and then start key. Each region is its own key. */
struct HbrRegionCache
{
  GMutex lock;
  GTree *regions;
  _Atomic guint64 n_evictions;
};

static int
compare_regions (gconstpointer a, gconstpointer b, gpointer unused)
{
  const HbrRegion *first = a, *second = b;
  int order = hbr_slice_compare (first->table, second->table);

  return order != 0 ? order : hbr_slice_compare (first->start_key, second->start_key);
}

static GTree *
new_tree (void)
{
  return g_tree_new_full (compare_regions, NULL, (GDestroyNotify)hbr_region_unref, NULL);
}

HbrRegionCache *
hbr_region_cache_new (void)
{
  HbrRegionCache *cache = g_new0 (HbrRegionCache, 1);

  g_mutex_init (&cache->lock);
  cache->regions = new_tree ();
  return cache;
}

void
hbr_region_cache_free (HbrRegionCache *cache)
{
  g_tree_unref (cache->regions);
  g_mutex_clear (&cache->lock);
  g_free (cache);
}

typedef struct
{
  HbrSlice table;
  HbrPlace place;
} Target;

static int
steer_to_place (gconstpointer key, gconstpointer data)
{
  const HbrRegion *region = key;
  const Target *target = data;
  int order = hbr_slice_compare (target->table, region->table);

  if (order != 0 || hbr_region_contains (region, target->place))
    return order;
  if (target->place.before && target->place.row.length == 0)
    return 1;
  return hbr_slice_compare (target->place.row, region->start_key) > 0 ? 1 : -1;
}

HbrRegion *
hbr_region_cache_find (HbrRegionCache *cache, HbrSlice table, HbrPlace place)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  HbrRegion *region = g_tree_search (cache->regions, steer_to_place, &(Target){ table, place });

  return region != NULL ? hbr_region_ref (region) : NULL;
}

HbrRegion *
hbr_region_view_find (HbrRegionView *view, HbrRegionCache *cache, HbrSlice table, HbrPlace place)
{
  guint64 n_evictions = cache->n_evictions;

  if (view->regions == NULL || view->n_evictions != n_evictions)
    {
      hbr_region_view_clear (view);
      *view = (HbrRegionView){ new_tree (), n_evictions };
    }

  HbrRegion *region = g_tree_search (view->regions, steer_to_place, &(Target){ table, place });
  if (region == NULL && (region = hbr_region_cache_find (cache, table, place)) != NULL)
    g_tree_replace (view->regions, region, region);
  return region != NULL ? hbr_region_ref (region) : NULL;
}

void
hbr_region_view_clear (HbrRegionView *view)
{
  g_clear_pointer (&view->regions, g_tree_unref);
}

static void
evict (HbrRegionCache *cache, HbrRegion *region)
{
  cache->n_evictions++;
  g_tree_remove (cache->regions, region);
}

static gboolean
lies_before (const HbrRegion *region, const HbrRegion *other)
{
  return region->end_key.length > 0 && hbr_slice_compare (region->end_key, other->start_key) <= 0;
}

static int
steer_to_overlap (gconstpointer key, gconstpointer data)
{
  const HbrRegion *region = key, *range = data;
  int order = hbr_slice_compare (range->table, region->table);

  return order != 0 ? order : lies_before (region, range) - lies_before (range, region);
}

gboolean
hbr_region_cache_has_table (HbrRegionCache *cache, HbrSlice table)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  return g_tree_search (cache->regions, steer_to_overlap, &(HbrRegion){ .table = table }) != NULL;
}

static void
evict_overlaps (HbrRegionCache *cache, const HbrRegion *range)
{
  for (HbrRegion *old; (old = g_tree_search (cache->regions, steer_to_overlap, range)) != NULL;)
    evict (cache, old);
}

void
hbr_region_cache_insert (HbrRegionCache *cache, HbrRegion *region)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  evict_overlaps (cache, region);
  g_tree_replace (cache->regions, hbr_region_ref (region), region);
}

void
hbr_region_cache_replace (HbrRegionCache *cache, HbrRegion *stale, HbrRegion *fresh)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  if (g_tree_lookup (cache->regions, stale) != stale)
    return;
  evict (cache, stale);
  if (fresh != NULL)
    g_tree_insert (cache->regions, hbr_region_ref (fresh), fresh);
}

void
hbr_region_cache_forget_table (HbrRegionCache *cache, HbrSlice table)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  evict_overlaps (cache, &(HbrRegion){ .table = table });
}
