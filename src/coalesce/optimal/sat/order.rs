//! Which variable the SAT solver decides next: the most active in recent conflicts (VSIDS).
//!
//! Conflicts lie in one corner of a large graph. So only the variables of recent ones are in the
//! heap, and the others are taken in a fixed order.

const DECAY: f64 = 0.9;
/// A variable leaves the heap when its activity is below this share of one conflict's.
const STALE: f64 = 1e-8;
const RESCALE: f64 = 1e100;
const ABSENT: u32 = u32::MAX;

pub(super) struct Order {
    activities: Vec<f64>,
    increment: f64,
    heap: Vec<u32>,
    /// By variable: its position in the heap.
    places: Vec<u32>,
    /// The fixed order has no unassigned variable before this one.
    next: usize,
}

impl Order {
    pub fn new() -> Self {
        Self {
            activities: Vec::new(),
            increment: 1.0,
            heap: Vec::new(),
            places: Vec::new(),
            next: 0,
        }
    }

    pub fn add_variable(&mut self) {
        self.activities.push(0.0);
        self.places.push(ABSENT);
    }

    fn put(&mut self, variable: u32, place: usize) {
        self.heap[place] = variable;
        self.places[variable as usize] = place as u32;
    }

    fn activity_at(&self, place: usize) -> f64 {
        self.activities[self.heap[place] as usize]
    }

    fn lift(&mut self, variable: usize) {
        let mut place = self.places[variable] as usize;
        while place > 0 && self.activity_at((place - 1) / 2) < self.activities[variable] {
            self.put(self.heap[(place - 1) / 2], place);
            place = (place - 1) / 2;
        }
        self.put(variable as u32, place);
    }

    /// Notes that an assigned variable has had a part in a conflict.
    pub fn bump(&mut self, variable: usize) {
        self.activities[variable] += self.increment;
        if self.places[variable] != ABSENT {
            self.lift(variable);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE {
            self.activities
                .iter_mut()
                .for_each(|activity| *activity /= RESCALE);
            self.increment /= RESCALE;
        }
    }

    /// Hears that a variable is unassigned again.
    pub fn restore(&mut self, variable: usize) {
        self.next = self.next.min(variable);
        if self.activities[variable] > STALE * self.increment && self.places[variable] == ABSENT {
            self.places[variable] = self.heap.len() as u32;
            self.heap.push(variable as u32);
            self.lift(variable);
        }
    }

    /// Takes the most active variable out of the heap. It may be assigned.
    pub fn pop_active(&mut self) -> Option<usize> {
        let (top, last) = (*self.heap.first()? as usize, self.heap.pop()?);
        let mut place = 0;
        while 2 * place + 1 < self.heap.len() {
            let (left, right) = (2 * place + 1, 2 * place + 2);
            let is_right =
                right < self.heap.len() && self.activity_at(right) > self.activity_at(left);
            let child = if is_right { right } else { left };
            if self.activity_at(child) <= self.activities[last as usize] {
                break;
            }
            self.put(self.heap[child], place);
            place = child;
        }
        if !self.heap.is_empty() {
            self.put(last, place);
        }
        self.places[top] = ABSENT;
        Some(top)
    }

    /// The first variable that is open.
    pub fn first(&mut self, is_open: impl Fn(usize) -> bool) -> Option<usize> {
        let found = (self.next..self.places.len()).find(|&variable| is_open(variable));
        self.next = found.unwrap_or(self.places.len());
        found
    }
}
