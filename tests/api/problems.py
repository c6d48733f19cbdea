def refusal(response, status):
    """The detail of an answer that must be this problem."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    return response.json()["detail"]
