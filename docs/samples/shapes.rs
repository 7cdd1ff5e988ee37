pub mod circle {
    pub fn area(radius: f64) -> f64 {
        std::f64::consts::PI * radius.powi(2)
    }
}

pub mod square {
    pub fn area(side: f64) -> f64 {
        side.powi(2)
    }
}
