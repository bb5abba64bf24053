//! The requested strips of one block, and the code of each stage that computes them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use boxbase_formats::index::{Block, TILE_SIDE};

use super::job::ComputedBand;
use super::stage::{MIN_JOB_TILES, PanelStage, split_into_jobs};
use crate::backend::cpu::context::{BuiltStrip, Context, Placement};
use crate::backend::cpu::kernel::crossing::GatherSpec;
use crate::backend::cpu::kernel::pass::{BandInputs, COLUMN_PASS, Pass, ROW_PASS};
use crate::backend::cpu::memory::intermediate::{IntermediateStore, IntermediateStrip};
use crate::backend::cpu::memory::reservation::{CachedBlock, PanelReservation};
use crate::backend::cpu::memory::scratch::Scratch;
use crate::backend::cpu::memory::tile_loader::TileLoader;
use crate::backend::packed::StripGeometry;
use crate::backend::packed::pool::Lifetime;
use crate::error::Error;

/// A panel with at most this many tiles is computed by one job.
const MAX_COMBINED_TILES: u64 = 24;

/// Identifies a strip to gather by its index at each level.
struct GatherId {
    pass: usize,
    crossing: usize,
    term: usize,
    group: usize,
}

/// The result of [`PanelStage::Prepare`].
struct PreparedPanel<'a> {
    passes: [Pass<'a>; 2],
    gathers: Vec<GatherId>,
}

pub struct Panel<'a> {
    context: Context<'a>,
    pub block_index: usize,
    pub block: &'a Block,
    pub strips: Range<usize>,
    pub reservation: PanelReservation,
    prepared: OnceLock<PreparedPanel<'a>>,
    /// The output of the column pass, for each group of the block's rows.
    column_results: Vec<OnceLock<IntermediateStrip>>,
    intermediates: IntermediateStore<'a>,
}

impl<'a> Panel<'a> {
    pub fn new(
        context: Context<'a>,
        block_index: usize,
        strips: Range<usize>,
        reservation: PanelReservation,
    ) -> Self {
        let layout = context.plan.layout();
        let block = &layout.blocks()[block_index];
        let row_group_count = layout.count_tiles_in_strip(block, strips.end - 1);
        Self {
            context,
            block_index,
            block,
            strips,
            prepared: OnceLock::new(),
            column_results: Vec::from_fn(row_group_count, |_| OnceLock::new()),
            intermediates: IntermediateStore::new(context, reservation.intermediate_bytes),
            reservation,
        }
    }

    /// Whether the panel's strips are saved but not cached, so that the row pass encodes them.
    pub fn is_write_through(&self) -> bool {
        self.reservation.output.is_none()
    }

    /// The cache entries that [`PanelStage::Fetch`] fills.
    pub fn fetched_blocks(&self) -> impl Iterator<Item = &Arc<CachedBlock>> {
        let indices = self.reservation.fetched_blocks.iter();
        indices.filter_map(|&index| self.reservation.pinned.get_block(index))
    }

    pub fn first_stage(&self) -> PanelStage {
        let tile_count = self
            .context
            .plan
            .layout()
            .count_tiles_in_block(self.block, self.strips.clone());
        if tile_count <= MAX_COMBINED_TILES && self.reservation.fetched_blocks.is_empty() {
            PanelStage::Combined
        } else {
            PanelStage::Fetch
        }
    }

    fn prepared(&self) -> &PreparedPanel<'a> {
        self.prepared.get().expect("the stages run in order")
    }

    /// The indices of the panel's groups of columns.
    fn column_groups(&self) -> Range<usize> {
        self.strips.start - self.block.strips.start..self.strips.end - self.block.strips.start
    }

    /// Lists the items of each job of `stage`. The previous stage must have ended.
    pub fn list_jobs(&self, stage: PanelStage) -> Vec<Range<usize>> {
        match stage {
            PanelStage::Fetch => {
                let split_block = |block: &Arc<CachedBlock>| {
                    let strips = block.packed.strips();
                    let tile_count =
                        self.context.plan.layout().count_tiles(strips.clone()) as usize;
                    split_into_jobs(strips.clone(), tile_count / strips.len(), |_| 1)
                };
                self.fetched_blocks().flat_map(split_block).collect()
            }
            PanelStage::Gather => {
                split_into_jobs(0..self.prepared().gathers.len(), MIN_JOB_TILES, |_| 1)
            }
            PanelStage::ColumnPass => self.split_into_bands(&self.prepared().passes[COLUMN_PASS]),
            PanelStage::RowPass => self.split_into_bands(&self.prepared().passes[ROW_PASS]),
            PanelStage::Prepare | PanelStage::Combined => Vec::from([self.column_groups()]),
        }
    }

    /// Splits the lane groups of `pass` into bands. Wide bands read from disk in long runs, and
    /// the last bands are narrow so that the threads finish together.
    fn split_into_bands(&self, pass: &Pass<'_>) -> Vec<Range<usize>> {
        let Context { plan, budget, .. } = self.context;
        let source_count = plan.summary.sources[self.block_index].len();
        let reads_disk =
            self.reservation.pinned.0.len() < source_count || self.intermediates.has_spilled();
        let tiles_per_group = pass.count_tiles_per_group();
        let max_groups = if reads_disk {
            budget.compute_max_band_groups(tiles_per_group)
        } else {
            1
        };
        split_into_jobs(pass.lane_groups(), tiles_per_group, |remaining| {
            max_groups.min(remaining.div_ceil(2 * budget.thread_count))
        })
    }

    /// Runs the job for `items` of `stage`. Returns its strips if it is of the last stage.
    pub fn run_job(
        &self,
        stage: PanelStage,
        items: Range<usize>,
        scratch: &mut Scratch<'_>,
    ) -> Result<Option<ComputedBand>, Error> {
        match stage {
            PanelStage::Fetch => self.fetch_strips(items, scratch)?,
            PanelStage::Prepare => self.prepare_passes()?,
            PanelStage::Gather => self.gather_strips(items, scratch)?,
            PanelStage::ColumnPass => self.run_column_pass(items, scratch)?,
            PanelStage::RowPass => return self.run_row_pass(items, scratch).map(Some),
            PanelStage::Combined => {
                self.prepare_passes()?;
                self.gather_strips(0..self.prepared().gathers.len(), scratch)?;
                self.run_column_pass(0..self.column_results.len(), scratch)?;
                return self.run_row_pass(items, scratch).map(Some);
            }
        }
        Ok(None)
    }

    /// Reads `strips` of one fetched block into the cache, as far as they fit.
    fn fetch_strips(&self, strips: Range<usize>, scratch: &mut Scratch<'_>) -> Result<(), Error> {
        let Context { plan, kernel, .. } = self.context;
        let block = self
            .reservation
            .pinned
            .get_block(plan.layout().find_block_index(strips.start));
        let block = block.expect("a fetched block is pinned");
        for strip in strips {
            let storage = self.context.get_storage(strip)?;
            let geometry = StripGeometry::new(plan, strip);
            let placement = Placement::PreferCellPool(Lifetime::Long);
            let built = self.context.build_strip(
                placement,
                0,
                geometry.height,
                scratch.high_rows,
                |output| {
                    scratch
                        .decoder
                        .read_strip(plan, storage, strip, |id, tile| {
                            let rows = &tile[..geometry.count_rows(id.tile as usize)];
                            let stakes = geometry.get_stakes(id.tile as usize);
                            output.push_tile(kernel.simd_level, rows, geometry.width, stakes);
                        })
                },
            )?;
            if let BuiltStrip::InCellPool(packed) = built {
                block.packed.insert_strip(strip, packed);
            }
        }
        Ok(())
    }

    fn prepare_passes(&self) -> Result<(), Error> {
        let plan = self.context.plan;
        let moves = [
            plan.moves[self.block.column_layer as usize].load()?,
            plan.moves[self.block.row_layer as usize].load()?,
        ];
        let pinned = &self.reservation.pinned;
        let passes = [ROW_PASS, COLUMN_PASS].map(|half| {
            Pass::new(
                plan,
                self.block,
                self.column_groups(),
                half,
                moves.clone(),
                pinned,
            )
        });
        let mut gathers = Vec::new();
        for (pass_index, pass) in passes.iter().enumerate() {
            for (crossing_index, crossing) in pass.crossings.iter().enumerate() {
                for (term_index, term) in crossing.terms.iter().enumerate() {
                    gathers.extend((0..term.gathered.len()).map(|group| GatherId {
                        pass: pass_index,
                        crossing: crossing_index,
                        term: term_index,
                        group,
                    }));
                }
            }
        }
        self.prepared
            .get_or_init(|| PreparedPanel { passes, gathers });
        Ok(())
    }

    fn gather_strips(&self, gathers: Range<usize>, scratch: &mut Scratch<'_>) -> Result<(), Error> {
        for id in &self.prepared().gathers[gathers] {
            let pass = &self.prepared().passes[id.pass];
            let crossing = &pass.crossings[id.crossing];
            let legs = pass.get_legs(crossing.crossing.legs);
            let term = &crossing.terms[id.term];
            let targets = legs.lanes.find_targets(&pass.lane_groups());
            if targets.is_empty() {
                continue;
            }
            let spec = GatherSpec {
                lane_leg: legs.lanes,
                term,
                group: legs.rows.groups[term.groups.start + id.group],
                targets: targets.clone(),
            };
            let band_end = spec.group.index as usize + 1;
            let mut loader = TileLoader::new(
                self.context,
                &self.reservation.pinned,
                scratch.decoder,
                band_end,
            );
            let height = targets.len() * TILE_SIDE;
            let strip = self.intermediates.build_strip(
                targets.start,
                height,
                scratch.high_rows,
                |output| {
                    crossing.gather_strip(
                        self.context,
                        spec,
                        &mut loader,
                        &mut scratch.tiles,
                        output,
                    )
                },
            )?;
            term.gathered[id.group].get_or_init(|| strip);
        }
        Ok(())
    }

    fn run_column_pass(&self, band: Range<usize>, scratch: &mut Scratch<'_>) -> Result<(), Error> {
        let pass = &self.prepared().passes[COLUMN_PASS];
        let inputs = self.load_gathered_strips(pass, &band)?;
        let mut loader = TileLoader::new(
            self.context,
            &self.reservation.pinned,
            scratch.decoder,
            band.end,
        );
        for group in band {
            let first_tile = pass.get_row_groups(group).start;
            let height = pass.count_rows(group);
            let strip = self.intermediates.build_strip(
                first_tile,
                height,
                scratch.high_rows,
                |output| {
                    pass.compute_strip(
                        self.context,
                        group,
                        &inputs,
                        &mut loader,
                        &mut scratch.tiles,
                        output,
                    )
                },
            )?;
            self.column_results[group].get_or_init(|| strip);
        }
        Ok(())
    }

    fn run_row_pass(
        &self,
        band: Range<usize>,
        scratch: &mut Scratch<'_>,
    ) -> Result<ComputedBand, Error> {
        let context = self.context;
        let pass = &self.prepared().passes[ROW_PASS];
        let mut inputs = self.load_gathered_strips(pass, &band)?;
        for row_group in pass.get_row_groups(band.end - 1) {
            // In a triangular block, a group of rows has no tiles before the diagonal.
            let first_tile = self.prepared().passes[COLUMN_PASS]
                .get_row_groups(row_group)
                .start;
            let tiles = band.start.max(first_tile)..band.end;
            let window = self
                .intermediates
                .load_window(&self.column_results[row_group], tiles)?;
            inputs.column_results.push(window);
        }
        let placement = match (
            self.is_write_through(),
            context.request.is_saved(self.block.grade),
        ) {
            (true, _) => Placement::Transient,
            (false, true) => Placement::PreferCellPool(Lifetime::Long),
            (false, false) => Placement::RequireCellPool(Lifetime::Long),
        };

        let mut loader =
            TileLoader::new(context, &self.reservation.pinned, scratch.decoder, band.end);
        let first_strip = self.block.strips.start + band.start;
        let mut computed = ComputedBand::new(first_strip, self.reservation.output.clone());
        for group in band {
            let height = pass.count_rows(group);
            let strip = context.build_strip(placement, 0, height, scratch.high_rows, |output| {
                pass.compute_strip(
                    context,
                    group,
                    &inputs,
                    &mut loader,
                    &mut scratch.tiles,
                    output,
                )
            })?;
            computed.push_strip(context, strip, scratch.encoder)?;
        }
        Ok(computed)
    }

    /// Loads the gathered tiles for a `band` of the lane groups of `pass`.
    fn load_gathered_strips<'s>(
        &self,
        pass: &'s Pass<'_>,
        band: &Range<usize>,
    ) -> Result<BandInputs<'s>, Error> {
        let mut inputs = BandInputs::default();
        if self.prepared().gathers.is_empty() {
            return Ok(inputs);
        }
        for crossing in &pass.crossings {
            let targets = pass
                .get_legs(crossing.crossing.legs)
                .lanes
                .find_targets(band);
            let mut terms = Vec::new();
            if !targets.is_empty() {
                for term in &crossing.terms {
                    let load = |strip| self.intermediates.load_window(strip, targets.clone());
                    terms.push(term.gathered.iter().map(load).collect::<Result<_, _>>()?);
                }
            }
            inputs.gathered.push(terms);
        }
        Ok(inputs)
    }
}
