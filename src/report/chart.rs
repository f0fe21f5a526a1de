//! Line and point charts as SVG. The horizontal axis is always logarithmic.

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

/// Okabe and Ito's colors, which stay apart for color-blind readers. Later series are dashed too.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
    RGBColor(86, 180, 233),
];
/// Added to a style, this keeps its color and dashes its line.
pub(super) const DASHED: usize = COLORS.len();
const SIZE: (u32, u32) = (760, 420);
const LEGEND_ROW: u32 = 20;
/// Points that fall in one cell of a grid this fine are drawn once, which keeps files small.
const CELLS: f64 = 300.0;
const FONT: &str = "sans-serif";

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Each value holds until the next point.
    Steps,
    Lines,
    Points,
    /// Points on equal axes, with the diagonal.
    Scatter,
}

/// No run gives more. On an axis that overflows, plotters would look for ticks for ever.
const MAX_VALUE: f64 = 1e30;

pub(super) struct Series {
    pub label: String,
    /// Chooses the color and the marker, so that a method looks the same in every figure.
    pub style: usize,
    pub points: Vec<(f64, f64)>,
}

pub(super) struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub y_is_logarithmic: bool,
    pub kind: Kind,
    pub series: Vec<Series>,
}

fn tick(value: &f64) -> String {
    match value.abs() {
        size if size >= 1e7 || (size < 1e-4 && size > 0.0) => {
            format!("{value:.1e}").replace(".0e", "e")
        }
        _ => ((value * 1e6).round() / 1e6).to_string(),
    }
}

/// Users' text, short enough to fit and without what XML forbids.
fn shown(text: &str, most: usize) -> String {
    let characters = text
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect_vec();
    if characters.len() <= most {
        return characters.into_iter().collect();
    }
    // Methods differ at their ends as often as at their starts.
    let (head, tail) = (
        &characters[..most / 2],
        &characters[characters.len() - most / 2..],
    );
    head.iter().chain(&['…']).chain(tail).collect()
}

fn marker(area: &Area, at: (i32, i32), style: usize, size: i32) -> Drawn {
    let color = COLORS[style % COLORS.len()];
    match style % 4 {
        0 => area.draw(&Circle::new(at, size, color.filled())),
        1 => area.draw(&TriangleMarker::new(at, size + 1, color.filled())),
        2 => area.draw(&Cross::new(at, size, color.stroke_width(2))),
        _ => area.draw(&Circle::new(at, size, color.stroke_width(2))),
    }
}

fn line(area: &Area, points: Vec<(i32, i32)>, style: usize) -> Drawn {
    let stroke = COLORS[style % COLORS.len()].stroke_width(2);
    match style / COLORS.len() {
        0 => area.draw(&PathElement::new(points, stroke)),
        lap => area.draw(&plotters::element::DashedPathElement::new(
            points,
            (8 / lap).max(2) as i32,
            4,
            stroke,
        )),
    }
}

impl Chart {
    fn extent(&self, axis: impl Fn(&(f64, f64)) -> f64) -> (f64, f64) {
        let values = self
            .series
            .iter()
            .flat_map(|series| &series.points)
            .map(axis);
        values.minmax().into_option().unwrap_or((1.0, 1.0))
    }

    fn draw<Y>(&self, root: &Area, plot: &Area, x: (f64, f64), y: Y) -> Drawn
    where
        Y: AsRangedCoord<Value = f64>,
        Y::CoordDescType: ValueFormatter<f64>,
    {
        let mut chart = ChartBuilder::on(plot)
            .caption(shown(&self.title, 76), (FONT, 21))
            .margin(14)
            .margin_right(28)
            .x_label_area_size(46)
            .y_label_area_size(80)
            .build_cartesian_2d((x.0..x.1).log_scale(), y)?;
        (chart.configure_mesh())
            .light_line_style(TRANSPARENT)
            .bold_line_style(RGBColor(225, 225, 225))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 16))
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(shown(&self.x_label, 80))
            .y_desc(shown(&self.y_label, 46))
            .draw()?;
        if self.kind == Kind::Scatter {
            chart.draw_series(LineSeries::new(
                [(x.0, x.0), (x.1, x.1)],
                RGBColor(130, 130, 130),
            ))?;
        }
        for Series { style, points, .. } in &self.series {
            let pixels = points.iter().map(|point| chart.backend_coord(point));
            let cell = |&(x, y): &(i32, i32)| {
                [x, y].map(|at| (f64::from(at) * CELLS / f64::from(SIZE.0)) as i32)
            };
            let mut pixels = pixels.collect_vec();
            let last = pixels.last().copied();
            pixels = pixels
                .into_iter()
                .unique_by(cell)
                .chain(last)
                .dedup()
                .collect();
            let (size, stride) = match self.kind {
                Kind::Points => (6, 1),
                Kind::Scatter => (3, 1),
                Kind::Steps | Kind::Lines => (4, pixels.len().div_ceil(6).max(1)),
            };
            pixels
                .iter()
                .rev()
                .step_by(stride)
                .try_for_each(|&at| marker(root, at, *style, size))?;
            if self.kind == Kind::Steps {
                let corners = pixels
                    .iter()
                    .tuple_windows()
                    .flat_map(|(a, b)| [(b.0, a.1), *b]);
                let end =
                    last.map(|(_, height)| (chart.backend_coord(&(x.1, points[0].1)).0, height));
                line(
                    root,
                    pixels
                        .first()
                        .copied()
                        .into_iter()
                        .chain(corners)
                        .chain(end)
                        .dedup()
                        .collect(),
                    *style,
                )?;
            } else if self.kind == Kind::Lines {
                line(root, pixels, *style)?;
            }
        }
        Ok(())
    }

    /// Two, if every label fits half the width.
    fn legend_columns(&self) -> usize {
        let is_short = |series: &Series| series.label.chars().count() <= 44;
        1 + usize::from(self.series.iter().all(is_short))
    }

    fn legend(&self, area: &Area) -> Drawn {
        let columns = self.legend_columns();
        for (index, Series { label, style, .. }) in self.series.iter().enumerate() {
            let (x, y) = (
                24 + (index % columns) as i32 * 370,
                8 + (index / columns) as i32 * LEGEND_ROW as i32,
            );
            if matches!(self.kind, Kind::Steps | Kind::Lines) {
                line(area, vec![(x, y), (x + 36, y)], *style)?;
            }
            marker(area, (x + 18, y), *style, 4)?;
            area.draw(&Text::new(shown(label, 90), (x + 44, y - 6), (FONT, 15)))?;
        }
        Ok(())
    }

    /// The SVG, unless there is no point to draw.
    pub fn svg(mut self) -> Option<String> {
        for series in &mut self.series {
            series
                .points
                .retain(|point| point.0.abs() < MAX_VALUE && point.1.abs() < MAX_VALUE);
        }
        self.series.retain(|series| !series.points.is_empty());
        self.series.first()?;
        let (mut x, mut y) = (self.extent(|point| point.0), self.extent(|point| point.1));
        if self.kind == Kind::Scatter {
            x = (x.0.min(y.0), x.1.max(y.1));
            y = x;
        }
        let padded = |(low, high): (f64, f64)| {
            let margin = (high / low).max(4.0).powf(0.04);
            (low / margin, high.max(2.0 * low) * margin)
        };
        let (mut text, rows) = (
            String::new(),
            self.series.len().div_ceil(self.legend_columns()) as u32,
        );
        let root = SVGBackend::with_string(&mut text, (SIZE.0, SIZE.1 + LEGEND_ROW * rows + 8))
            .into_drawing_area();
        let (plot, legend) = root.split_vertically(SIZE.1);
        let drawn = root
            .fill(&WHITE)
            .and_then(|()| match self.y_is_logarithmic {
                true => self.draw(
                    &root,
                    &plot,
                    padded(x),
                    (padded(y).0..padded(y).1).log_scale(),
                ),
                false => self.draw(&root, &plot, padded(x), y.0.min(0.0)..y.1.max(1.0) * 1.05),
            });
        drawn
            .and_then(|()| self.legend(&legend))
            .and_then(|()| root.present())
            .expect("a string accepts a drawing");
        drop((root, plot, legend));
        Some(text)
    }
}
