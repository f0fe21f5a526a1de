//! Line and point charts as SVG.

use super::scale::Scale;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use serde::Serialize;
use std::collections::HashSet;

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
const NOTE_ROW: u32 = 16;
/// The characters that fit in one row of a note.
const NOTE_WIDTH: usize = 110;
const FONT: &str = "sans-serif";

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

#[derive(Clone, Copy, PartialEq, Serialize)]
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

#[derive(Serialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    /// The instance that it stands for, if it stands for one.
    pub instance: Option<String>,
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        let instance = None;
        Self { x, y, instance }
    }
}

#[derive(Serialize)]
pub(super) struct Series {
    pub label: String,
    /// Chooses the color and the marker, so that a method looks the same in every figure.
    pub style: usize,
    pub points: Vec<Point>,
}

#[derive(Serialize)]
pub(super) enum XAxis {
    Logarithmic,
    /// With ticks at whole numbers only.
    Linear,
    /// The names of the positions 0, 1 and so on.
    Named(Vec<String>),
}

#[derive(Serialize)]
pub(super) struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub x_axis: XAxis,
    pub y_is_logarithmic: bool,
    pub kind: Kind,
    pub series: Vec<Series>,
    /// What the figure covers, printed below the legend.
    pub notes: Vec<String>,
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

/// A note in rows that fit the figure.
fn wrapped(note: &str) -> Vec<String> {
    let join =
        |row: String, word: String| match row.chars().chain(word.chars()).count() < NOTE_WIDTH {
            true => Ok(format!("{row} {word}")),
            false => Err((row, word)),
        };
    let words = note.split(' ').map(|word| shown(word, NOTE_WIDTH));
    words.coalesce(join).collect()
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
    fn extent(&self, axis: impl Fn(&Point) -> f64) -> (f64, f64) {
        let values = self
            .series
            .iter()
            .flat_map(|series| &series.points)
            .map(axis);
        values.minmax().into_option().unwrap_or((1.0, 1.0))
    }

    fn x_tick(&self, value: &f64) -> String {
        match &self.x_axis {
            XAxis::Logarithmic => tick(value),
            _ if (value - value.round()).abs() > 1e-6 => String::new(),
            XAxis::Linear => tick(value),
            XAxis::Named(names) => shown(
                names.get(value.round() as usize).map_or("", |name| name),
                16,
            ),
        }
    }

    fn draw<X, Y>(&self, root: &Area, plot: &Area, x_range: X, y: Y) -> Drawn
    where
        X: AsRangedCoord<Value = f64>,
        X::CoordDescType: ValueFormatter<f64>,
        Y: AsRangedCoord<Value = f64>,
        Y::CoordDescType: ValueFormatter<f64>,
    {
        let mut chart = ChartBuilder::on(plot)
            .caption(shown(&self.title, 76), (FONT, 21))
            .margin(14)
            .margin_right(28)
            .x_label_area_size(46)
            .y_label_area_size(80)
            .build_cartesian_2d(x_range, y)?;
        let x = (chart.x_range().start, chart.x_range().end);
        (chart.configure_mesh())
            .light_line_style(TRANSPARENT)
            .bold_line_style(RGBColor(225, 225, 225))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 16))
            .x_label_formatter(&|value| self.x_tick(value))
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
            let pixels = points
                .iter()
                .map(|point| chart.backend_coord(&(point.x, point.y)));
            let pixels = pixels.dedup().collect_vec();
            let last = pixels.last().copied();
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
                    last.map(|(_, height)| (chart.backend_coord(&(x.1, points[0].y)).0, height));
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

    /// Keeps what can be seen: finite points, one for each cell of a fine grid, and each line's end.
    pub fn visible(mut self) -> Option<Self> {
        for series in &mut self.series {
            (series.points).retain(|point| point.x.abs() < MAX_VALUE && point.y.abs() < MAX_VALUE);
        }
        self.series.retain(|series| !series.points.is_empty());
        let is_logarithmic = self.y_is_logarithmic;
        let height = |point: &Point| {
            if is_logarithmic {
                point.y.ln()
            } else {
                point.y
            }
        };
        let (x, y) = (self.extent(|point| point.x.ln()), self.extent(height));
        let cell = |at: f64, (low, high): (f64, f64)| (CELLS * (at - low) / (high - low)) as i32;
        for Series { points, .. } in &mut self.series {
            if points.len() as f64 > CELLS {
                let (last, mut taken) = (points.pop(), HashSet::new());
                points
                    .retain(|point| taken.insert((cell(point.x.ln(), x), cell(height(point), y))));
                points.extend(last);
            }
        }
        (!self.series.is_empty()).then_some(self)
    }

    /// The horizontal and the vertical scale.
    pub fn scales(&self) -> [Scale; 2] {
        let (mut x, mut y) = (self.extent(|point| point.x), self.extent(|point| point.y));
        if self.kind == Kind::Scatter {
            x = (x.0.min(y.0), x.1.max(y.1));
            y = x;
        }
        let vertical = match self.y_is_logarithmic {
            true => Scale::logarithmic(y),
            false => Scale::linear(y.0.min(0.0) * 1.05, y.1.max(1.0) * 1.05),
        };
        let margin = 0.05 * (x.1 - x.0).max(1.0);
        let horizontal = match self.x_axis {
            XAxis::Logarithmic => Scale::logarithmic(x),
            _ => Scale::linear(x.0 - margin, x.1 + margin),
        };
        [horizontal, vertical]
    }

    /// The SVG of a chart that is [`visible`](Self::visible).
    pub fn svg(&self) -> String {
        let [x, y] = self.scales();
        let (mut text, rows) = (
            String::new(),
            self.series.len().div_ceil(self.legend_columns()) as u32,
        );
        let notes = self
            .notes
            .iter()
            .flat_map(|note| wrapped(note))
            .collect_vec();
        let notes_top = SIZE.1 + LEGEND_ROW * rows + 8;
        let root = SVGBackend::with_string(
            &mut text,
            (SIZE.0, notes_top + NOTE_ROW * notes.len() as u32),
        )
        .into_drawing_area();
        let (plot, legend) = root.split_vertically(SIZE.1);
        let drawn = root.fill(&WHITE).and_then(|()| match self.x_axis {
            XAxis::Logarithmic if self.y_is_logarithmic => {
                self.draw(&root, &plot, x.as_logarithmic(), y.as_logarithmic())
            }
            XAxis::Logarithmic => self.draw(&root, &plot, x.as_logarithmic(), y.as_linear()),
            _ => self.draw(&root, &plot, x.as_linear(), y.as_linear()),
        });
        drawn
            .and_then(|()| self.legend(&legend))
            .and_then(|()| {
                let tops = (notes_top as i32..).step_by(NOTE_ROW as usize);
                let mut rows = notes.into_iter().zip(tops);
                rows.try_for_each(|(row, top)| root.draw(&Text::new(row, (24, top), (FONT, 14))))
            })
            .and_then(|()| root.present())
            .expect("a string accepts a drawing");
        drop((root, plot, legend));
        text
    }
}
