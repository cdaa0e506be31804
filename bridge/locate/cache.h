/* The regions that we know, shared by all threads. */
#pragma once

#include "bridge/model/region.h"

typedef struct HbrRegionCache HbrRegionCache;

/* Returns: an empty cache. */
HbrRegionCache *hbr_region_cache_new (void);

/* Frees the cache, and its references to regions. */
void hbr_region_cache_free (HbrRegionCache *cache);

/* Returns: (nullable): the region that holds @place. */
HbrRegion *hbr_region_cache_find (HbrRegionCache *cache, HbrSlice table, HbrPlace place);

/* Whether any region of @table is in the cache. */
gboolean hbr_region_cache_has_table (HbrRegionCache *cache, HbrSlice table);

/* Adds @region, and evicts whatever it overlaps. */
void hbr_region_cache_insert (HbrRegionCache *cache, HbrRegion *region);

/* Evicts @stale itself, and not a newer entry in its place. If it was there, @fresh (nullable),
 * which has the same keys, takes over. */
void hbr_region_cache_replace (HbrRegionCache *cache, HbrRegion *stale, HbrRegion *fresh);

/* Evicts every region of @table. */
void hbr_region_cache_forget_table (HbrRegionCache *cache, HbrSlice table);

/* One thread's copy of the regions that it uses, so that finding them takes no lock. Any eviction
 * from the cache empties it. All zeros is empty. */
typedef struct
{
  GTree *regions;
  guint64 n_evictions;
} HbrRegionView;

/* Returns: (nullable): what hbr_region_cache_find () would. */
HbrRegion *hbr_region_view_find (HbrRegionView *view, HbrRegionCache *cache, HbrSlice table,
                                 HbrPlace place);

/* Lets go of the view's regions. */
void hbr_region_view_clear (HbrRegionView *view);
