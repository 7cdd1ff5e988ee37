fn main() {
    println!("{}", shapes::square::area(3.0));
}
