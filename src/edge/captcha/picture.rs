//! Draws a question as if by an unsteady hand. The glyphs are strokes, so no font is needed and
//! no two pictures share a shape.

use std::f32::consts::TAU;

use rand::RngExt;
use rand::rngs::SmallRng;

const WIDTH: usize = 264;
const HEIGHT: usize = 88;
const STEPS_PER_SEGMENT: usize = 24;

/// The distance between glyphs, on average.
const GLYPH_PITCH: f32 = 42.0;
const SPECKS: usize = 150;

/// A pen's shape, each row left-aligned in a byte.
type Pen = &'static [u8];
const THICK_PEN: Pen = &[0x70, 0xf8, 0xf8, 0xf8, 0x70];
const MEDIUM_PEN: Pen = &[0xc0, 0xc0];
const THIN_PEN: Pen = &[0x80];

type Point = (f32, f32);

/// Each stroke is a curve through points in a box 6 wide and 10 high.
fn strokes(glyph: char) -> &'static [&'static [(i8, i8)]] {
    match glyph {
        '0' => &[&[
            (3, 0),
            (1, 1),
            (0, 5),
            (1, 9),
            (3, 10),
            (5, 9),
            (6, 5),
            (5, 1),
            (3, 0),
        ]],
        '1' => &[
            &[(1, 2), (3, 0)],
            &[(3, 0), (3, 5), (3, 10)],
            &[(1, 10), (5, 10)],
        ],
        '2' => &[
            &[(0, 2), (3, 0), (6, 2), (4, 6), (0, 10)],
            &[(0, 10), (6, 10)],
        ],
        '3' => &[
            &[(0, 1), (3, 0), (5, 2), (2, 5)],
            &[(2, 5), (5, 6), (6, 8), (3, 10), (0, 9)],
        ],
        '4' => &[
            &[(4, 0), (0, 7)],
            &[(0, 7), (6, 7)],
            &[(4, 0), (4, 5), (4, 10)],
        ],
        '5' => &[
            &[(6, 0), (1, 0)],
            &[(1, 0), (0, 4)],
            &[(0, 4), (4, 4), (6, 7), (3, 10), (0, 9)],
        ],
        '6' => &[&[(5, 0), (1, 2), (0, 7), (3, 10), (6, 7), (3, 4), (0, 6)]],
        '7' => &[&[(0, 0), (6, 0)], &[(6, 0), (4, 5), (2, 10)]],
        '8' => &[&[
            (3, 5),
            (1, 2),
            (3, 0),
            (5, 2),
            (3, 5),
            (0, 8),
            (3, 10),
            (6, 8),
            (3, 5),
        ]],
        '9' => &[&[(6, 4), (3, 6), (0, 3), (3, 0), (6, 3), (5, 8), (1, 10)]],
        '+' => &[&[(0, 5), (6, 5)], &[(3, 2), (3, 8)]],
        '-' => &[&[(0, 5), (6, 5)]],
        _ => &[&[(0, 3), (6, 3)], &[(0, 7), (6, 7)]],
    }
}

/// One bit per pixel, as PNG packs them; a set bit is ink.
struct Canvas([u8; WIDTH / 8 * HEIGHT]);

impl Canvas {
    fn stamp(&mut self, (x, y): Point, pen: Pen) {
        // A row of the pen can straddle two bytes.
        let x = (x as usize).min(WIDTH - 9);
        let y = (y as usize).min(HEIGHT - pen.len());
        for (line, row) in (y..).zip(pen) {
            let [left, right] = (u16::from(*row) << 8 >> (x % 8)).to_be_bytes();
            self.0[line * WIDTH / 8 + x / 8] |= left;
            self.0[line * WIDTH / 8 + x / 8 + 1] |= right;
        }
    }

    fn curve(&mut self, points: &[Point], pen: Pen, steps: usize) {
        let last = points.len() - 1;
        for index in 0..last {
            let around = [index.saturating_sub(1), index, index + 1, index + 2]
                .map(|index| points[index.min(last)]);
            let xs = around.map(|(x, _)| x);
            let ys = around.map(|(_, y)| y);
            for step in 0..=steps {
                let progress = step as f32 / steps as f32;
                self.stamp((catmull_rom(xs, progress), catmull_rom(ys, progress)), pen);
            }
        }
    }

    /// Turned, scaled and shaken at random.
    fn glyph(&mut self, glyph: char, centre_x: f32, wave: &Wave, rng: &mut SmallRng) {
        let (sin, cos) = rng.random_range(-0.25_f32..0.25).sin_cos();
        let scale = rng.random_range(4.0..5.2);
        let centre_y = rng.random_range(36.0..47.0);
        for stroke in strokes(glyph) {
            let place = |&(x, y): &(i8, i8)| {
                let across = (f32::from(x) - 3.0 + rng.random_range(-0.3..0.3)) * scale;
                let down = (f32::from(y) - 5.0 + rng.random_range(-0.3..0.3)) * scale;
                let x = centre_x + across * cos - down * sin;
                let y = centre_y + across * sin + down * cos;
                (x, y + wave.height_at(x))
            };
            let points: Vec<_> = stroke.iter().map(place).collect();
            self.curve(&points, THICK_PEN, STEPS_PER_SEGMENT);
        }
    }

    /// Lines that join the glyphs make them harder to cut apart.
    fn clutter(&mut self, rng: &mut SmallRng) {
        for pen in [MEDIUM_PEN, THIN_PEN, THIN_PEN] {
            let point = |quarter| ((quarter * WIDTH / 4) as f32, rng.random_range(8.0..80.0));
            let points: [Point; 5] = std::array::from_fn(point);
            self.curve(&points, pen, 3 * STEPS_PER_SEGMENT);
        }
        for _ in 0..SPECKS {
            let two_pixels = 0b11 << rng.random_range(0..7);
            self.0[rng.random_range(0..self.0.len())] ^= two_pixels;
        }
    }
}

/// Goes smoothly from `from` to `to` as `progress` goes from 0 to 1.
fn catmull_rom([before, from, to, after]: [f32; 4], progress: f32) -> f32 {
    let linear = to - before;
    let square = 2.0 * before - 5.0 * from + 4.0 * to - after;
    let cube = 3.0 * (from - to) + after - before;
    from + 0.5 * progress * (linear + progress * (square + progress * cube))
}

/// Bends the whole line of text.
struct Wave {
    phase: f32,
    length: f32,
}

impl Wave {
    fn height_at(&self, x: f32) -> f32 {
        4.0 * (x / self.length + self.phase).sin()
    }
}

pub(super) fn draw(text: &str) -> Vec<u8> {
    let mut rng: SmallRng = rand::make_rng();
    let mut canvas = Canvas([0; _]);
    let wave = Wave {
        phase: rng.random_range(0.0..TAU),
        length: rng.random_range(18.0..30.0),
    };
    let margin = (WIDTH as f32 - GLYPH_PITCH * text.len() as f32) / 2.0;
    let mut centre_x = margin + rng.random_range(10.0..28.0);
    for glyph in text.chars() {
        canvas.glyph(glyph, centre_x, &wave, &mut rng);
        centre_x += GLYPH_PITCH + rng.random_range(-5.0..3.0);
    }
    canvas.clutter(&mut rng);
    encode(&canvas).expect("a fixed, valid format")
}

/// Uncompressed: it is quick, and the length then says nothing about the question.
fn encode(canvas: &Canvas) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::with_capacity(canvas.0.len() + 256);
    let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(&[0xf6, 0xf4, 0xef, 0x1c, 0x24, 0x33]);
    encoder.set_compression(png::Compression::NoCompression);
    encoder.write_header()?.write_image_data(&canvas.0)?;
    Ok(file)
}
