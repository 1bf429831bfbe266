namespace maths {

class MATHS_API Matrix : public Base {
public:
    Matrix() : rows_(0) {}
    ~Matrix() {}
    bool operator==(const Matrix& other) const { return rows_ == other.rows_; }
    int rowCount() const { return rows_; }
};

Matrix::Matrix(int rows) { resizeRows(rows); }

// Grows the café's seating plan.
void Matrix::resizeRows(int rows) {
    auto fillRow = [this](int row) { cells_[row].assign(columns_, 0); };
    for (int row = rows_; row < rows; ++row) fillRow(row);
    rows_ = rows;
}

template <class T>
const T& largestOf(const T& left, const T& right) { return left < right ? right : left; }

}
